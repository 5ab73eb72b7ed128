"""MediaPipe's own face mesh, with its defaults. It runs in an environment of its own.

For each line that it reads, it tracks the clip and prints the CPU seconds that a frame took.
"""

import sys
import time

import mediapipe
import numpy as np

first, *rest = np.load(sys.argv[1])
for _ in sys.stdin:
    with mediapipe.solutions.face_mesh.FaceMesh() as mesh:
        mesh.process(first)
        began = time.process_time()
        assert all(mesh.process(pixels).multi_face_landmarks for pixels in rest)
        print((time.process_time() - began) / len(rest), flush=True)
