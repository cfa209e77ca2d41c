#slot surface
normal = gl_FrontFacing ? normal : -normal;
