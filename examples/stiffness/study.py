"""Which of two plates is the harder? The conditions are in study.toml."""

from sensepipe import Model, Study, Text, vec

PROMPT = Text(text="Which is harder? 1: left, 2: right", position=vec(0, 0.7, 0), overlay=True)
PLATE = Model(mesh="box", size=(0.05, 0.02, 0.05), color="tan")


class Stiffness(Study):
    standard: float = 300
    """In N/m."""

    def trial(self, comparison: float, side: str):
        things = {"prompt": PROMPT}
        for name, x in [("left", -0.035), ("right", 0.035)]:
            stiffness = comparison if name == side else self.standard
            things[name] = PLATE.replace(position=vec(x, -0.03, 0), stiffness=stiffness)
        yield self.pause(0.5)  # with no plates, so that the change cannot be felt
        onset = yield self.show(things)
        key = yield self.key("1", "2")
        answer = "left" if key.name == "1" else "right"
        correct = (answer == side) == (comparison > self.standard)
        return {"answer": answer, "correct": correct, "seconds": key.time - onset.time}
