from survey.answers import Answer
from survey.results import results


def text_report(answers: list[Answer]) -> str:
    lines = []
    for question, row in sorted(results(answers).items()):
        lines.append(f"{question}: {row['responses']} answered, mean {row['mean']:.1f}, best {row['best']}")
    return "\n".join(lines) or "No answers yet."
