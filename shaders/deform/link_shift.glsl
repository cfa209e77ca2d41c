// The rest of a link's move. It comes after a hook and a placement, which work in the mesh's space.
#slot deform
position += mm_link_shift;
