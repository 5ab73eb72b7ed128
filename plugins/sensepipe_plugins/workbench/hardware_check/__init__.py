"""`pipe doctor --try`: a guided acceptance test of one device and its driver.

`command` runs the driver beside a node from `guides`, which feeds its readings to a `Procedure`.
That prompts the user, and notes what each movement looked like. `judging` then gives the findings.
"""
