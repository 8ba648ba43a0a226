from jobs.spec import Job
from jobs.statistics import refresh_statistics

JOBS = {
    "refresh_statistics": Job(refresh_statistics, max_attempts=3, timeout_seconds=600),
}
