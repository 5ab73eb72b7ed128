"""Landmarks of faces, bodies and hands in colour, by MediaPipe's models through LiteRT.

OpenCV and LiteRT are imported only when a network is made, so nodes can be listed without them.
"""
