"""A material's own GLSL, and the declarations that put attributes and uniforms in its scope."""

import re
from collections.abc import Mapping

from manymesh.gpu.layout import Layout, float_type
from manymesh.gpu.source import Snippets
from manymesh.model.material import Material
from manymesh.render.declarations import CUSTOM

INSTANCE_ID = re.compile(r"\bgl_InstanceID\b")
TIME = re.compile(r"\b(time|mm_eye_and_time)\b")


def hook_snippets(material: Material, layout: Layout, widths: Mapping[str, int]) -> Snippets:
    """What the two hooks' modules include. `widths` has those of the uniforms."""
    texts = dict.fromkeys(("vertex locals", "color locals", "hook varyings", "hook values"), "")
    texts["hook uniforms"] = "".join(
        f"uniform {float_type(width)} {name};\n" for name, width in widths.items()
    )
    for source, glsl_type, _, _ in (*layout.attributes, *layout.uniforms):
        name = source.removeprefix(CUSTOM)
        if name == source:
            continue
        texts["vertex locals"] += f"{glsl_type} {name} = {source};\n"
        if re.search(rf"\b{name}\b", material.color_hook):
            texts["hook varyings"] += f"flat varying {glsl_type} v_{source};\n"
            texts["hook values"] += f"v_{source} = {source};\n"
            texts["color locals"] += f"{glsl_type} {name} = v_{source};\n"
    owner = f"material {material.name!r}" if material.name else "a material"
    snippets = {name: (f"the attributes and uniforms of {owner}", texts[name]) for name in texts}
    # The real gl_InstanceID restarts with each run, so culling would change the picture.
    for name, hook in ("vertex", material.vertex_hook), ("color", material.color_hook):
        stable = INSTANCE_ID.sub("mm_instance_id", hook)
        snippets[f"{name} hook"] = f"the {name}_hook of {owner}", stable
    return snippets
