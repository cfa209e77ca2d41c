// WebGL2 for Python: integer handles in place of objects, and heap addresses in place of arrays.
// It replays what it is told and decides nothing.

const KINDS = [
  "Buffer", "Framebuffer", "Program", "Query", "Renderbuffer", "Sampler", "Shader", "Texture",
  "VertexArray",
];

// Method -> the kind of object at each position that takes a handle.
const HANDLE_ARGUMENTS = {
  attachShader: { 0: "Program", 1: "Shader" },
  beginQuery: { 1: "Query" },
  bindAttribLocation: { 0: "Program" },
  bindBufferBase: { 2: "Buffer" },
  bindBufferRange: { 2: "Buffer" },
  bindFramebuffer: { 1: "Framebuffer" },
  bindRenderbuffer: { 1: "Renderbuffer" },
  bindSampler: { 1: "Sampler" },
  compileShader: { 0: "Shader" },
  detachShader: { 0: "Program", 1: "Shader" },
  framebufferRenderbuffer: { 3: "Renderbuffer" },
  framebufferTexture2D: { 3: "Texture" },
  framebufferTextureLayer: { 2: "Texture" },
  getActiveUniformBlockName: { 0: "Program" },
  getAttribLocation: { 0: "Program" },
  getProgramInfoLog: { 0: "Program" },
  getQueryParameter: { 0: "Query" },
  getShaderInfoLog: { 0: "Shader" },
  getUniformBlockIndex: { 0: "Program" },
  samplerParameterf: { 0: "Sampler" },
  samplerParameteri: { 0: "Sampler" },
  shaderSource: { 0: "Shader" },
  uniformBlockBinding: { 0: "Program" },
};

// A NumPy scalar arrives as a proxy. WebGL coerces most of them well, but not the booleans.
const scalar = (value) => (typeof value === "object" ? value.item() : value);

export function createBridge(gl, pyodide) {
  const objects = new Map();
  const handles = new WeakMap();
  const locationsOfProgram = new Map();
  const borrowed = new Set();
  const images = new Map();
  const decodes = new Set();
  const extensions = {};
  let lastHandle = 0;
  let textCanvas, commands, pointerOffset, lastTable, decoded;

  const anchor = pyodide.runPython("bytearray(1)");
  let words = new Uint32Array(0);
  let heap, floats;
  // Growth detaches every view of the heap, which shows as a length of zero.
  function refreshHeap() {
    const buffer = anchor.getBuffer("u8");
    heap = buffer.data.buffer;
    words = new Uint32Array(heap);
    floats = heap.byteLength < 2 ** 31 ? new Float32Array(heap) : null;
    buffer.release();
  }
  // `field` is where a NumPy array keeps the address of its data. The view covers only what is
  // asked for, since Firefox refuses one of more than 2 GiB.
  function view(View, field, length, skip = 0) {
    if (words.length === 0) refreshHeap();
    return new View(heap, words[field >>> 2] + skip * View.BYTES_PER_ELEMENT, length);
  }
  const bytes = (field, length) => view(Uint8Array, field, length);
  const table = (field, length) => view(Int32Array, field, length);
  const pixelViews = {
    [gl.FLOAT]: Float32Array, [gl.HALF_FLOAT]: Uint16Array, [gl.UNSIGNED_SHORT]: Uint16Array,
    [gl.UNSIGNED_BYTE]: Uint8Array, [gl.INT]: Int32Array,
  };
  function pixels(type, field, byteLength) {
    const View = pixelViews[+type] ?? Uint32Array;
    return view(View, field, byteLength / View.BYTES_PER_ELEMENT);
  }

  // A stale handle stands for a deleted object, so that WebGL reports it and binds nothing.
  function object(handle, kind) {
    const number = +handle;
    const found = number ? objects.get(number) : null;
    if (found !== undefined) return found;
    const deleted = gl["create" + kind](gl.VERTEX_SHADER);
    gl["delete" + kind](deleted);
    return deleted;
  }
  function uniform(handle) {
    const found = objects.get(+handle);
    if (found || +handle === -1 || gl.isContextLost()) return found ?? null;
    throw new Error(`uniform location ${handle} belongs to a deleted or relinked program`);
  }
  function dropLocations(program) {
    locationsOfProgram.get(program)?.forEach((location) => objects.delete(location));
    locationsOfProgram.delete(program);
  }
  function adopt(created, owners) {
    objects.set(++lastHandle, created);
    owners?.add(lastHandle);
    if (created) handles.set(created, lastHandle);
    return lastHandle;
  }
  // A query's answer as plain data. Another library's objects get handles too.
  function plain(value, isBinding) {
    if (value === null) return isBinding && !gl.isContextLost() ? 0 : undefined;
    if (typeof value !== "object") return value;
    if ("length" in value) return Array.from(value);
    const handle = handles.get(value) ?? adopt(value, borrowed);
    if (!objects.has(handle)) borrowed.add(handle);
    objects.set(handle, value);
    return handle;
  }
  const activeInfo = (info) => (info ? [info.name, info.size, info.type] : ["", 0, 0]);

  function drawRuns(mode, count, type, offset, pointers, runs, repeat) {
    for (let run = 0; run < runs.length; run += 2) {
      for (let at = 0; at < pointers.length; at += 8) {
        if (!at || pointers[at] !== pointers[at - 8]) {
          gl.bindBuffer(gl.ARRAY_BUFFER, object(pointers[at], "Buffer"));
        }
        const location = pointers[at + 1], size = pointers[at + 2], stored = pointers[at + 3];
        const stride = pointers[at + 6], start = pointers[at + 7] + runs[run] * stride;
        if (pointers[at + 5]) gl.vertexAttribIPointer(location, size, stored, stride, start);
        else gl.vertexAttribPointer(location, size, stored, !!pointers[at + 4], stride, start);
      }
      gl.drawElementsInstanced(mode, count, type, offset, runs[run + 1] * repeat);
    }
  }
  function copyRows(readTarget, writeTarget, rows, size) {
    for (let first = 0, at = 1; at <= rows.length; at++) {
      if (at < rows.length && rows[at] === rows[at - 1] + 1) continue;
      gl.copyBufferSubData(readTarget, writeTarget, first * size, rows[first] * size, (at - first) * size);
      first = at;
    }
  }
  const retyped = (View, data) =>
    new View(heap, data.byteOffset, data.length / View.BYTES_PER_ELEMENT);
  // In a table, these commands bring typed arrays in place of addresses.
  const takingArrays = {
    bufferData: (target, data, usage) => gl.bufferData(target, data, usage),
    bufferSubData: (target, offset, data) => gl.bufferSubData(target, offset, data),
    copyBufferSubDataRows: (readTarget, writeTarget, rows, size) =>
      copyRows(readTarget, writeTarget, retyped(Int32Array, rows), size),
    texSubImage2D: (target, level, x, y, width, height, format, type, data) =>
      gl.texSubImage2D(target, level, x, y, width, height, format, type,
        retyped(pixelViews[type] ?? Uint32Array, data)),
    drawElementsInstancedRuns: drawRuns,
    invalidateFramebuffer: (target, points) => gl.invalidateFramebuffer(target, Array.from(points)),
    multiDrawElementsInstancedWEBGL: (mode, counts, type, offsets, instances) =>
      extensions.WEBGL_multi_draw?.multiDrawElementsInstancedWEBGL(
        mode, counts, 0, type, offsets, 0, instances, 0, counts.length),
    clearBufferfv: (buffer, index, values) => gl.clearBufferfv(buffer, index, values),
    uniformMatrix4fv: (location, transpose, data) =>
      gl.uniformMatrix4fv(uniform(location), transpose, data),
  };

  const callNow = (call, given) => call.apply(null, given);
  function eachCommand(visit, field, length, valuesField, valuesLength) {
    const ints = table(field, length), reals = view(Float32Array, field, length);
    const values = valuesField && view(Float32Array, valuesField, valuesLength);
    for (let at = 0; at < length; ) {
      const { kinds, call, given } = commands[ints[at++]];
      for (let index = 0; index < kinds.length; index++) {
        const kind = kinds[index], word = ints[at++];
        if (kind === "i") given[index] = word;
        else if (kind === "f") given[index] = reals[at - 1];
        else if (kind === "u") given[index] = word >>> 0;
        else if (kind === "b") given[index] = word !== 0;
        else if (kind === "v") given[index] = values.subarray(word, word + ints[at++]);
        else if (kind === "p") given[index] = bytes((word >>> 0) + pointerOffset, ints[(at += 2) - 1]);
        else given[index] = (kind === "I" ? ints : reals).subarray(at, (at += word));
      }
      visit(call, given);
    }
  }

  const bridge = {
    getExtension: (name) => (extensions[name] = gl.getExtension(name)) !== null,
    provokingVertexWEBGL: (mode) => extensions.WEBGL_provoking_vertex?.provokingVertexWEBGL(mode),
    getInternalformatParameter: (...values) => plain(gl.getInternalformatParameter(...values)),
    texSubImage2DFromBuffer: (...values) => gl.texSubImage2D(...values.map(Number)),
    getParameter: (name) => plain(gl.getParameter(name), true),
    getIndexedParameter: (name, index) => plain(gl.getIndexedParameter(name, index), true),
    getBufferParameter: (target, name) => plain(gl.getBufferParameter(target, name)),
    getShaderParameter: (shader, name) =>
      plain(gl.getShaderParameter(object(shader, "Shader"), name)),
    getProgramParameter: (program, name) =>
      plain(gl.getProgramParameter(object(program, "Program"), name)),
    getActiveUniformBlockParameter: (program, index, name) =>
      plain(gl.getActiveUniformBlockParameter(object(program, "Program"), index, name)),
    getActiveAttrib: (program, index) =>
      activeInfo(gl.getActiveAttrib(object(program, "Program"), index)),
    getActiveUniform: (program, index) =>
      activeInfo(gl.getActiveUniform(object(program, "Program"), index)),
    getVertexAttrib(location, name) {
      const value = gl.getVertexAttrib(location, name);
      if (+name !== gl.CURRENT_VERTEX_ATTRIB || !value) return plain(value, true);
      const integer = value instanceof Int32Array ? gl.INT : gl.UNSIGNED_INT;
      return [...value, value instanceof Float32Array ? gl.FLOAT : integer];
    },
    linkProgram(program) {
      dropLocations(+program);
      gl.linkProgram(object(program, "Program"));
    },
    getUniformLocation(handle, name) {
      const program = +handle;
      if (!locationsOfProgram.has(program)) locationsOfProgram.set(program, new Map());
      const known = locationsOfProgram.get(program);
      if (!known.has(name)) {
        const location = gl.getUniformLocation(object(program, "Program"), name);
        if (!location) return -1;
        known.set(name, adopt(location));
      }
      return known.get(name);
    },
    releaseBorrowed() {
      for (const handle of borrowed) objects.delete(handle);
      borrowed.clear();
    },

    useProgram: (program) => gl.useProgram(object(program, "Program")),
    bindBuffer: (target, buffer) => gl.bindBuffer(target, object(buffer, "Buffer")),
    bindTexture: (target, texture) => gl.bindTexture(target, object(texture, "Texture")),
    bindVertexArray: (array) => gl.bindVertexArray(object(array, "VertexArray")),

    vertexAttribPointer: (location, size, type, normalized, stride, offset) =>
      gl.vertexAttribPointer(location, size, type, scalar(normalized), stride, offset),
    depthMask: (flag) => gl.depthMask(scalar(flag)),
    colorMask: (...flags) => gl.colorMask(...flags.map(scalar)),
    pixelStorei: (name, value) => gl.pixelStorei(name, scalar(value)),

    bufferData: (target, length, usage, field) =>
      gl.bufferData(target, field === undefined ? length : bytes(field, length), usage),
    bufferSubData: (target, offset, field, length) =>
      gl.bufferSubData(target, offset, bytes(field, length)),
    getBufferSubData: (target, offset, field, length) =>
      gl.getBufferSubData(target, offset, bytes(field, length)),
    // Returns the first row that lies outside the data, having sent nothing, or else -1.
    bufferSubDataRanges(target, field, size, rangesField, count) {
      const data = bytes(field, size), ranges = table(rangesField, count * 2);
      for (let at = 0; at < count * 2; at += 2) {
        if ((ranges[at] | ranges[at + 1]) < 0 || ranges[at] + ranges[at + 1] > size) return at / 2;
      }
      for (let at = 0; at < count * 2; at += 2) {
        const offset = ranges[at], length = ranges[at + 1];
        if (length) gl.bufferSubData(target, offset, data, offset, length); // 0 is "to the end".
      }
      return -1;
    },
    copyBufferSubDataRanges(readTarget, writeTarget, rangesField, count) {
      const ranges = table(rangesField, count * 2);
      for (let at = 0, from = 0; at < count * 2; from += ranges[at + 1], at += 2) {
        gl.copyBufferSubData(readTarget, writeTarget, from, ranges[at], ranges[at + 1]);
      }
    },
    copyBufferSubDataRows: (readTarget, writeTarget, rowsField, count, size) =>
      copyRows(readTarget, writeTarget, table(rowsField, count), size),
    drawElementsInstancedRuns: (mode, count, type, offset, pointersAt, rows, runsAt, runs, repeat) =>
      drawRuns(mode, count, type, offset, table(pointersAt, rows * 8), table(runsAt, runs * 2), repeat),
    /** Takes "method:kinds" for each command of gl/commands.py, in the order of their numbers. */
    learnCommands(list, arrayPointerOffset) {
      pointerOffset = arrayPointerOffset;
      commands = list.split(" ").map((entry) => {
        const [name, kinds] = entry.split(":");
        return { kinds, call: takingArrays[name] ?? bridge.method(name), given: [] };
      });
    },
    /** Any uploads, and then a table: without one, the last, which is kept decoded. */
    replay(uploadsField, uploadWords, ...table) {
      if (uploadWords) eachCommand(callNow, uploadsField, uploadWords);
      if (table.length) {
        [lastTable, decoded] = [table, null];
        return eachCommand(callNow, ...table);
      }
      if (words.length === 0 || decoded?.heap !== heap) {
        const calls = [], keep = (call, given) => calls.push(call.bind(null, ...given));
        eachCommand(keep, ...lastTable);
        decoded = { heap, calls };
      }
      for (const call of decoded.calls) call();
    },

    texSubImage2D: (target, level, x, y, width, height, format, type, field, length) =>
      gl.texSubImage2D(target, level, x, y, width, height, format, type,
        pixels(type, field, length)),
    texSubImage3D: (target, level, x, y, z, width, height, depth, format, type, field, length) =>
      gl.texSubImage3D(target, level, x, y, z, width, height, depth, format, type,
        pixels(type, field, length)),
    readPixels: (x, y, width, height, format, type, field, length) =>
      gl.readPixels(x, y, width, height, format, type, pixels(type, field, length)),
    drawBuffers: (...buffers) => gl.drawBuffers(buffers),
    invalidateFramebuffer: (target, ...attachments) => gl.invalidateFramebuffer(target, attachments),
    clearBufferfv: (buffer, index, ...values) => gl.clearBufferfv(buffer, index, values),
    clearBufferuiv: (buffer, index, ...values) => gl.clearBufferuiv(buffer, index, values),

    decodeImage(field, length, width, height) {
      const handle = ++lastHandle;
      images.set(handle, undefined);
      const decode = decodePixels(bytes(field, length), +width, +height)
        .catch(() => ({ width: 0, height: 0 }))
        .then((image) => {
          decodes.delete(decode);
          if (images.has(handle)) images.set(handle, image);
          else image.close?.();
        });
      decodes.add(decode);
      return handle;
    },
    imageSize(handle) {
      const image = images.has(+handle) ? images.get(+handle) : { width: 0, height: 0 };
      return image && [image.width, image.height];
    },
    rasterizeText(text, font) {
      textCanvas ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
      const pen = textCanvas;
      pen.font = font;
      const box = pen.measureText(text);
      const left = Math.ceil(box.actualBoundingBoxLeft) + 1;
      const ascent = Math.ceil(box.actualBoundingBoxAscent) + 1;
      // Firefox's box falls short when a line mixes directions; the advance does not.
      const right = Math.ceil(Math.max(box.actualBoundingBoxRight, box.width)) + 1;
      const width = Math.max(left + right, 1);
      const height = Math.max(ascent + Math.ceil(box.actualBoundingBoxDescent) + 1, 1);
      Object.assign(pen.canvas, { width, height }); // Which clears it, and resets the font.
      Object.assign(pen, { font, fillStyle: "#fff" });
      pen.fillText(text, left, ascent);
      images.set(++lastHandle, pen.getImageData(0, 0, width, height));
      return [lastHandle, width, height, left, ascent, box.width];
    },
    texSubImageFromImage(target, level, x, y, layer, handle) {
      const image = images.get(+handle);
      const source = [gl.RGBA, gl.UNSIGNED_BYTE, image];
      if (+target === gl.TEXTURE_2D) gl.texSubImage2D(target, level, x, y, ...source);
      else gl.texSubImage3D(target, level, x, y, layer, image.width, image.height, 1, ...source);
    },
    deleteImage(handle) {
      images.get(+handle)?.close?.();
      images.delete(+handle);
    },

    pointerAt: (field) => bytes(field, 0).byteOffset,
    /** How many GL objects, uniform locations and images have a handle. */
    handleCount: () => objects.size + images.size,
    /** Resolves when no image is being decoded. */
    async decoded() {
      while (decodes.size) await Promise.all(decodes);
    },
    /** Calls `listener(lost)` when the context is lost, and when it is back. */
    watchContext(listener) {
      gl.canvas.addEventListener("webglcontextlost", (event) => {
        event.preventDefault(); // Or the browser never restores it.
        listener(true);
      });
      gl.canvas.addEventListener("webglcontextrestored", () => {
        objects.clear();
        locationsOfProgram.clear();
        listener(false);
      });
    },
    /** Any other method of the context, bound once. */
    method(name) {
      if (name in bridge) return bridge[name];
      const kinds = HANDLE_ARGUMENTS[name];
      if (!kinds) return gl[name].bind(gl);
      return (...values) => {
        for (const at in kinds) values[at] = object(values[at], kinds[at]);
        return gl[name](...values) ?? undefined;
      };
    },
  };

  for (const kind of KINDS) {
    bridge["create" + kind] = (...values) => adopt(gl["create" + kind](...values));
    bridge["delete" + kind] = (handle) => {
      if (objects.has(+handle)) gl["delete" + kind](objects.get(+handle));
      objects.delete(+handle);
      dropLocations(+handle);
    };
  }
  for (const name of ["1f", "2f", "3f", "4f", "1i", "2i", "1ui", "4ui"].map((n) => "uniform" + n)) {
    bridge[name] = (location, x, y, z, w) =>
      gl[name](uniform(location), scalar(x), scalar(y), scalar(z), scalar(w));
  }
  // The lab calls these for every object, so they make no view while they need not.
  for (const name of ["1fv", "2fv", "3fv", "4fv"].map((n) => "uniform" + n)) {
    const set = gl[name].bind(gl);
    takingArrays[name] = (location, data) => set(uniform(location), data);
    bridge[name] = (location, field, skip, length) =>
      words.length && floats
        ? set(uniform(location), floats, (words[field >>> 2] >>> 2) + +skip, length)
        : set(uniform(location), view(Float32Array, field, length, skip));
  }
  for (const name of ["uniformMatrix3fv", "uniformMatrix4fv"]) {
    const set = gl[name].bind(gl);
    bridge[name] = (location, transpose, field, skip, length) =>
      words.length && floats
        ? set(uniform(location), transpose, floats, (words[field >>> 2] >>> 2) + +skip, length)
        : set(uniform(location), transpose, view(Float32Array, field, length, skip));
  }
  return bridge;
}

/** Copies `data` at once. With a width of 0, the image keeps its own size. */
function decodePixels(data, width, height) {
  const blob = new Blob([data]);
  const resize = width ? { resizeWidth: width, resizeHeight: height, resizeQuality: "high" } : {};
  const options = { premultiplyAlpha: "none", colorSpaceConversion: "none", ...resize };
  const asBitmap = () => createImageBitmap(blob, options);
  const isJpeg = data[0] === 0xff;
  if (isJpeg || !navigator.vendor?.startsWith("Apple")) return asBitmap();
  return import("./webkit-images.js")
    .then(({ decodeKeepingColor }) => decodeKeepingColor(blob, width, height))
    .catch(asBitmap);
}
