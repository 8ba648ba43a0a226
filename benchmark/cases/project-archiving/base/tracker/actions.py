from tracker.projects import Project


def summary(project: Project) -> dict:
    return {"id": project.id, "name": project.name}


ACTIONS = {
    ("GET", "summary"): summary,
}
