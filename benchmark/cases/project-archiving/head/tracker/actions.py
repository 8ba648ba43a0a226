from tracker.projects import Project


def summary(project: Project) -> dict:
    return {"id": project.id, "name": project.name, "archived": project.archived}


def archive(project: Project) -> dict:
    project.archived = True
    return summary(project)


def restore(project: Project) -> dict:
    project.archived = False
    return summary(project)


ACTIONS = {
    ("GET", "summary"): summary,
    ("POST", "archive"): archive,
    ("POST", "restore"): restore,
}
