CURL_PER_DAMPING: float
EFFECTS: dict[str, int]
MOST_EFFECTS: int
NUMBERS: int
