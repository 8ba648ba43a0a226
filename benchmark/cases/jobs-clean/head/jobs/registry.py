from jobs.sessions import purge_sessions
from jobs.spec import Job
from jobs.statistics import refresh_statistics

JOBS = {
    "purge_sessions": Job(purge_sessions, max_attempts=3, timeout_seconds=300),
    "refresh_statistics": Job(refresh_statistics, max_attempts=3, timeout_seconds=600),
}
