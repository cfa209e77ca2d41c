#slot shared
// A colour of the instance's own. Unlike a number, it still tells of an edge, and of where in the
// pixel that lies, once the pixel's samples have been averaged.
flat varying vec3 mm_v_identity;

#slot vertex
uint mm_set_bits;

#slot fetch
// Queued calls share sets, in which each numbers its instances from 0. Their places differ.
uvec3 place = floatBitsToUint(mm_instance.position) * uvec3(0x27D4EB2Fu, 0x165667B1u, 0xC2B2AE3Du);
place ^= place >> 16;
mm_set_bits = uint(int(mm_set_number) + 1) + (mm_set_number < 0.0 ? place.x + place.y + place.z : 0u);

#slot project
// Small points and thin lines would drown in their outlines, so a set of them counts as one.
bool is_fine = mm_instance.size_px > 0.0 && mm_instance.size_px < 6.0;
uint bits = (is_fine ? 0u : mm_instance.serial + 1u) * 0x9E3779B1u;
bits += mm_set_bits * 0x85EBCA77u;
bits = (bits ^ (bits >> 15)) * 0x2C1B3C6Du;
mm_v_identity = vec3((uvec3(bits) >> uvec3(8, 16, 24)) & 255u) / 255.0;

#slot output
mm_out_instances = vec4(mm_v_identity, 1.0);
