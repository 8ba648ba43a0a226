from survey.answers import Answer, scores_by_question


def _describe(scores: list[int]) -> dict:
    return {"responses": len(scores), "mean": sum(scores) / len(scores), "best": max(scores)}


def results(answers: list[Answer]) -> dict[str, dict]:
    groups = scores_by_question(answers)
    return {question: _describe(scores) for question, scores in groups.items()}
