"""Call sequences with the error that each should end in, for MockGL and for a real context."""

import numpy as np

from manymesh.gl import constants as C
from manymesh.testing import GLError

VERTEX = """#version 300 es
layout(location = 0) in vec2 corner;
layout(location = 1) in mat4 model;
layout(location = 5) in uint tag;
layout(std140) uniform View { mat4 clip_from_world; vec3 eye; float time; };
uniform vec4 shifts[2];
uniform float gain;
flat out uint tagged;
void main() {
  tagged = tag;
  gl_Position = clip_from_world * model * vec4(corner, gain, 1.0) + shifts[0] + shifts[1];
}"""
FRAGMENT = """#version 300 es
precision highp float;
uniform sampler2D image;
uniform highp sampler2DArray layers;
flat in uint tagged;
out vec4 color;
void main() { color = texture(image, vec2(tagged)) + texture(layers, vec3(0.5)); }"""
FLOATS = np.arange(64, dtype=np.float32)
ARRAY, INDICES, UBO, T2D = C.ARRAY_BUFFER, C.ELEMENT_ARRAY_BUFFER, C.UNIFORM_BUFFER, C.TEXTURE_2D
LAYERS, FB, RB, COLOR0 = C.TEXTURE_2D_ARRAY, C.FRAMEBUFFER, C.RENDERBUFFER, C.COLOR_ATTACHMENT0
BYTES = (C.RGBA, C.UNSIGNED_BYTE)


def link(gl, vertex=VERTEX, fragment=FRAGMENT):
    program = gl.createProgram()
    for stage, source in ((C.VERTEX_SHADER, vertex), (C.FRAGMENT_SHADER, fragment)):
        shader = gl.createShader(stage)
        gl.shaderSource(shader, source)
        gl.compileShader(shader)
        gl.attachShader(program, shader)
    gl.linkProgram(program)
    return program


class Rig:
    """A context that is ready to draw one triangle with up to four matrices."""

    def __init__(self, gl, program=None):
        self.gl, self.program = gl, program or link(gl)
        gl.useProgram(self.program)
        gl.uniform1i(self.at("layers"), 1)
        gl.bindVertexArray(gl.createVertexArray())
        gl.bindFramebuffer(FB, 0)
        gl.pixelStorei(C.UNPACK_ALIGNMENT, 4)
        gl.bindBuffer(C.PIXEL_UNPACK_BUFFER, 0)
        gl.bindBufferBase(UBO, 0, self.buffer(UBO, FLOATS))
        self.indices = self.buffer(INDICES, np.array([0, 1, 2], np.uint16))
        self.data = self.buffer(ARRAY, FLOATS)
        gl.enableVertexAttribArray(0)
        gl.vertexAttribPointer(0, 2, C.FLOAT, False, 0, 0)
        for column in range(4):
            gl.enableVertexAttribArray(1 + column)
            gl.vertexAttribPointer(1 + column, 4, C.FLOAT, False, 64, 16 * column)
            gl.vertexAttribDivisor(1 + column, 1)
        gl.vertexAttribI4ui(5, 7, 0, 0, 0)
        self.image = self.texture(C.RGBA8)

    def at(self, name):
        return self.gl.getUniformLocation(self.program, name)

    def buffer(self, target, data):
        buffer = self.gl.createBuffer()
        self.gl.bindBuffer(target, buffer)
        self.gl.bufferData(target, data, C.STATIC_DRAW)
        return buffer

    def texture(self, format, levels=1):
        texture = self.gl.createTexture()
        self.gl.bindTexture(T2D, texture)
        self.gl.texStorage2D(T2D, levels, format, 4, 4)
        self.gl.texParameteri(T2D, C.TEXTURE_MIN_FILTER, C.NEAREST)
        self.gl.texParameteri(T2D, C.TEXTURE_MAG_FILTER, C.NEAREST)
        return texture

    def fresh(self, target=T2D):
        self.gl.bindTexture(target, self.gl.createTexture())

    def into(self, texture, level=0):
        self.gl.bindFramebuffer(FB, self.gl.createFramebuffer())
        self.gl.framebufferTexture2D(FB, COLOR0, T2D, texture, level)

    def attach(self, point, format=C.RGBA8, samples=0, side=4):
        renderbuffer = self.gl.createRenderbuffer()
        self.gl.bindRenderbuffer(RB, renderbuffer)
        self.gl.renderbufferStorageMultisample(RB, samples, format, side, side)
        self.gl.framebufferRenderbuffer(FB, point, RB, renderbuffer)

    def target(self, format=C.RGBA8, samples=0):
        framebuffer = self.gl.createFramebuffer()
        self.gl.bindFramebuffer(FB, framebuffer)
        self.attach(COLOR0, format, samples)
        return framebuffer

    def blit(self, read, drawn, side=4):
        self.gl.bindFramebuffer(C.READ_FRAMEBUFFER, read)
        self.gl.bindFramebuffer(C.DRAW_FRAMEBUFFER, drawn)
        self.gl.blitFramebuffer(0, 0, 4, 4, 0, 0, side, side, C.COLOR_BUFFER_BIT, C.NEAREST)

    def read(self, nbytes=4):
        self.gl.readPixels(0, 0, 1, 1, *BYTES, np.zeros(nbytes, np.uint8))

    def draw(self, instances=4):
        self.gl.drawElementsInstanced(C.TRIANGLES, 3, C.UNSIGNED_SHORT, 0, instances)


# Each line is run with `gl` and the rig `r`.
CASES = {
    C.NO_ERROR: """
        r.draw()
        gl.drawArrays(C.TRIANGLES, 0, 0)
        gl.uniform1f(-1, 1.0)
        gl.uniform4fv(r.at("shifts"), FLOATS)
        gl.uniform4fv(r.at("shifts[1]"), FLOATS, 60, 4)
        gl.bufferSubData(ARRAY, 256, b"")
        gl.bufferData(ARRAY, FLOATS[:0], C.STREAM_DRAW)
        gl.deleteBuffer(r.data); gl.deleteBuffer(r.data); gl.deleteBuffer(0)
        gl.bindBuffer(C.COPY_READ_BUFFER, r.indices)
        gl.vertexAttribDivisor(0, 1); r.draw()
        gl.vertexAttribIPointer(5, 1, C.UNSIGNED_INT, 0, 0); gl.enableVertexAttribArray(5); r.draw()
        r.into(r.texture(C.RGBA8, 2), 1); r.draw()
        r.target(); r.attach(C.DEPTH_ATTACHMENT, C.DEPTH_COMPONENT24); r.draw(); r.read()
        r.target(); r.attach(COLOR0 + 1); r.draw()
        r.blit(r.target(samples=4), r.target())
        r.blit(r.target(), r.target(), side=2)
        r.texture(C.RGB8); gl.copyTexSubImage2D(T2D, 0, 0, 0, 0, 0, 4, 4)
        r.texture(C.RGBA16F); gl.texSubImage2D(T2D, 0, 0, 0, 4, 4, C.RGBA, C.FLOAT, FLOATS)
        r.texture(C.SRGB8_ALPHA8, 3); gl.generateMipmap(T2D)
        r.texture(C.R8); gl.texSubImage2D(T2D, 0, 0, 0, 3, 2, C.RED, C.UNSIGNED_BYTE, bytes(7))
        r.texture(C.DEPTH_COMPONENT24); r.draw()
    """,
    C.INVALID_ENUM: """
        gl.enable(T2D)
        gl.depthFunc(C.BLEND)
        gl.blendFunc(C.ONE, C.LESS)
        gl.cullFace(C.CW)
        gl.bindBuffer(T2D, r.data)
        gl.bufferData(ARRAY, 4, C.FLOAT)
        gl.vertexAttribIPointer(5, 1, C.FLOAT, 0, 0)
        gl.drawElements(C.TRIANGLES, 3, C.FLOAT, 0)
        gl.drawArrays(9, 0, 3)
        gl.activeTexture(1)
        gl.texParameteri(T2D, C.TEXTURE_MAG_FILTER, C.LINEAR_MIPMAP_LINEAR)
        gl.texParameterf(T2D, C.TEXTURE_MAX_ANISOTROPY_EXT, 4.0)
        r.texture(C.RGBA)
        r.target(C.RGBA16F)
    """,
    C.INVALID_VALUE: """
        gl.viewport(0, 0, -1, 1)
        gl.pixelStorei(C.UNPACK_ALIGNMENT, 3)
        gl.clear(1)
        gl.bufferData(ARRAY, -1, C.STATIC_DRAW)
        gl.bufferSubData(ARRAY, 4, FLOATS)
        gl.bufferSubDataRanges(ARRAY, bytes(512), np.array([[0, 4], [254, 4]], np.int32))
        gl.copyBufferSubData(ARRAY, ARRAY, 0, 4, 8)
        gl.copyBufferSubData(ARRAY, UBO, 0, 4, 256)
        gl.copyBufferSubDataRanges(ARRAY, UBO, np.array([[0, 4], [254, 4]], np.int32))
        gl.bindBufferRange(UBO, 0, r.data, 3, 16)
        gl.vertexAttribPointer(0, 5, C.FLOAT, False, 0, 0)
        gl.vertexAttribPointer(0, 4, C.FLOAT, False, 256, 0)
        gl.vertexAttribDivisor(99, 1)
        r.draw(-1)
        gl.uniform4fv(r.at("shifts"), FLOATS, 0, 6)
        gl.uniform1i(r.at("image"), 999)
        gl.texSubImage2D(T2D, 0, 2, 2, 4, 4, *BYTES, FLOATS)
        r.fresh(); gl.texStorage2D(T2D, 1, C.RGBA8, 0, 4)
        r.fresh(); gl.texStorage2D(T2D, 1, C.RGBA8, 100_000, 4)
        gl.clearBufferfv(C.COLOR, 0, (0, 0, 0))
    """,
    C.INVALID_OPERATION: """
        gl.depthRange(1, 0)
        gl.blendFunc(C.CONSTANT_COLOR, C.CONSTANT_ALPHA)
        gl.bindBuffer(ARRAY, r.indices)
        gl.bindBuffer(INDICES, r.data)
        gl.bindBuffer(ARRAY, 0); gl.bufferData(ARRAY, 4, C.STATIC_DRAW)
        gl.bindBuffer(ARRAY, 0); gl.vertexAttribPointer(0, 2, C.FLOAT, False, 0, 8)
        gl.deleteBuffer(r.data); gl.bindBuffer(ARRAY, r.data)
        gl.deleteBuffer(r.data); r.draw()
        gl.deleteTexture(r.image); gl.bindTexture(T2D, r.image)
        gl.copyBufferSubData(INDICES, ARRAY, 0, 0, 4)
        gl.vertexAttribPointer(0, 2, C.FLOAT, False, 0, 2)
        gl.enableVertexAttribArray(9); r.draw()
        gl.vertexAttrib4f(5, 0, 0, 0, 1); r.draw()
        gl.vertexAttribIPointer(5, 1, C.INT, 0, 0); gl.enableVertexAttribArray(5); r.draw()
        gl.drawElements(C.TRIANGLES, 6, C.UNSIGNED_SHORT, 0)
        gl.drawElements(C.POINTS, 1, C.UNSIGNED_SHORT, 1)
        gl.bindBuffer(INDICES, 0); r.draw()
        gl.useProgram(0); r.draw()
        gl.useProgram(gl.createProgram())
        gl.useProgram(0); gl.uniform1f(r.at("gain"), 1.0)
        gl.uniform1i(r.at("gain"), 1)
        gl.uniform3f(r.at("shifts"), 1, 2, 3)
        gl.uniform1fv(r.at("gain"), FLOATS, 0, 2)
        gl.bindBufferBase(UBO, 0, 0); r.draw()
        gl.bindBufferRange(UBO, 0, r.data, 0, 64); r.draw()
        gl.uniform1i(r.at("layers"), 0); r.draw()
        r.texture(C.R32UI); r.draw()
        gl.bindTexture(LAYERS, r.image)
        gl.texStorage2D(T2D, 1, C.RGBA8, 4, 4)
        r.texture(C.RGBA8, 4)
        gl.texSubImage2D(T2D, 0, 0, 0, 4, 4, *BYTES, bytes(63))
        gl.texSubImage2D(T2D, 0, 0, 0, 4, 4, C.RGBA, C.FLOAT, FLOATS)
        gl.texSubImage2D(T2D, 1, 0, 0, 1, 1, *BYTES, FLOATS)
        r.texture(C.R8); gl.texSubImage2D(T2D, 0, 0, 0, 3, 2, C.RED, C.UNSIGNED_BYTE, bytes(6))
        r.buffer(C.PIXEL_UNPACK_BUFFER, 4); gl.texSubImage2D(T2D, 0, 0, 0, 1, 1, *BYTES, FLOATS)
        r.texture(C.RGBA32F, 2); gl.generateMipmap(T2D)
        r.into(r.image); r.draw()
        r.target(); r.attach(COLOR0 + 1); gl.drawBuffers([COLOR0, COLOR0 + 1]); r.draw()
        r.target(); gl.drawBuffers([COLOR0 + 1])
        gl.drawBuffers([COLOR0])
        r.target(C.R32UI); r.draw()
        r.target(C.R32UI); gl.clear(C.COLOR_BUFFER_BIT)
        r.target(samples=64)
        r.blit(r.target(), 0)
        r.blit(r.target(samples=4), r.target(), side=2)
        r.blit(r.target(samples=4), r.target(C.R8))
        r.target(samples=4); r.read()
        r.read(3)
        r.texture(C.SRGB8_ALPHA8); gl.copyTexSubImage2D(T2D, 0, 0, 0, 0, 0, 4, 4)
    """,
    C.INVALID_FRAMEBUFFER_OPERATION: """
        gl.bindFramebuffer(FB, gl.createFramebuffer()); r.draw()
        r.into(r.texture(C.RGBA16F)); gl.clear(C.COLOR_BUFFER_BIT)
        r.target(); r.attach(C.DEPTH_ATTACHMENT, C.DEPTH_COMPONENT24, side=8); r.draw()
        r.target(); r.attach(C.DEPTH_ATTACHMENT, C.DEPTH_COMPONENT24, samples=4); r.draw()
        r.target(); r.attach(C.DEPTH_ATTACHMENT); r.draw()
    """,
}
EXPECTED = {
    line.strip(): C.name_of(code) for code in CASES for line in CASES[code].strip().splitlines()
}


def errors(gl):
    """The first error of each case, whether it is raised or only flagged."""
    found, program = {}, link(gl)
    for line in EXPECTED:
        rig = Rig(gl, program)
        assert gl.getError() == C.NO_ERROR, line
        try:
            exec(line, {**globals(), "gl": gl, "r": rig})
            found[line] = C.name_of(gl.getError())
        except GLError as error:
            found[line] = C.name_of(error.code)
        while gl.getError():
            pass
    return found


# Edits to the two shaders, and whether the program still links.
SHADER_EDITS = [
    ("", "", True),
    ("uniform float gain;", "#if defined(A) || !defined B\nuniform float gain;\n#endif", True),
    ("uniform float gain;", "#ifdef A\n#error no\n#elif 2 > 1\nuniform float gain;\n#endif", True),
    ("vec4 shifts[2]", "float unused; const int N = 1 + 2; uniform vec4 shifts[N]", True),
    ("uniform float gain;", "#define U(type, name) uniform type name\nU(float, gain);", True),
    ("uniform float gain;", "#if A\n#endif\nuniform float gain;", False),
    ("uniform float gain;", "uniform float gain; uniform float gain;", False),
    ("uniform float gain;", "uniform float gain", False),
    ("#version", "\n#version", False),
    ("void main", "void other", False),
    ("precision highp float;", "", False),
    ("highp sampler2DArray", "sampler2DArray", False),
    ("flat ", "", False),
    ("flat out uint tagged", "uint tagged", False),
    ("flat in uint", "flat in int", False),
    ("location = 5", "location = 4", False),
    ("location = 1", "location = 13", False),
]


def interfaces(gl):
    """For each edit: None, or the linked program's attributes, uniforms and block size."""
    found = []
    for old, new, _ in SHADER_EDITS:
        program = link(gl, VERTEX.replace(old, new), FRAGMENT.replace(old, new))
        if not gl.getProgramParameter(program, C.LINK_STATUS):
            found.append(None)
            continue
        attributes = range(gl.getProgramParameter(program, C.ACTIVE_ATTRIBUTES))
        uniforms = range(gl.getProgramParameter(program, C.ACTIVE_UNIFORMS))
        names = [gl.getActiveAttrib(program, index) for index in attributes]
        found.append(
            [
                sorted([*each, gl.getAttribLocation(program, each[0])] for each in names),
                sorted(list(gl.getActiveUniform(program, index)) for index in uniforms),
                gl.getActiveUniformBlockParameter(program, 0, C.UNIFORM_BLOCK_DATA_SIZE),
            ]
        )
    return found
