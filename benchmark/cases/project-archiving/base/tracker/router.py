from tracker.actions import ACTIONS
from tracker.projects import Project


def dispatch(projects: dict[int, Project], user_id: int, method: str, project_id: int, name: str) -> tuple[int, dict]:
    """Answer METHOD /projects/PROJECT_ID/NAME for a signed-in user."""
    project = projects.get(project_id)
    action = ACTIONS.get((method, name))
    if project is None or action is None or project.owner_id != user_id:
        return 404, {"error": "not found"}
    return 200, action(project)
