from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    question: str
    score: int | None


def scores_by_question(answers: list[Answer]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for answer in answers:
        if answer.score is not None:
            groups.setdefault(answer.question, []).append(answer.score)
    return groups
