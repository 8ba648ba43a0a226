from survey.answers import Answer, scores_by_question


def results(answers: list[Answer]) -> dict[str, dict]:
    groups = scores_by_question(answers)
    return {question: {"responses": len(scores)} for question, scores in groups.items()}
