/* opengl32.dll with no graphics driver: its contexts are OpenGL 1.1, with no extension of WGL. */
void *wglCreateContext(void *device) { return (void *)1; }
int wglDeleteContext(void *context) { return 1; }
int wglMakeCurrent(void *device, void *context) { return 1; }
void *wglGetCurrentContext(void) { return 0; }
void *wglGetCurrentDC(void) { return 0; }
void *wglGetProcAddress(const char *name) { return 0; }
