def describe_age(seconds: float) -> str:
    hours = max(0, int(seconds // 3600))
    return f"{hours}h" if hours < 48 else f"{hours // 24}d"
