EFFECTS: dict[str, int]
MOST_EFFECTS: int
NUMBERS: int
