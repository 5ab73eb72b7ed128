"""Heights, touches and blobs, from a depth camera that looks at a surface."""
