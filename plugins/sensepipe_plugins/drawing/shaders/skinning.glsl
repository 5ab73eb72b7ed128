// Morph targets, and then linear blend skinning. `skinning.py` fills the two tables.
uniform sampler2D poses;  // for each pose: three rows of each joint's matrix, and the morph weights
uniform int pose_length;

// Each has a joint's number in its top 12 bits, and that joint's weight in the other 20.
in uvec4 influences;
#if INFLUENCES > 4
in uvec4 more_influences;
#endif

vec4 entry(sampler2D table, int index) {
    return texelFetch(table, ivec2(index & 4095, index >> 12), 0);
}

mat3x4 weighted_joint(int pose_start, uint influence) {
    int at = pose_start + 3 * int(influence >> 20);
    float weight = float(influence & 0xFFFFFu) / float(0xFFFFF);
    return weight * mat3x4(entry(poses, at), entry(poses, at + 1), entry(poses, at + 2));
}

#ifdef MORPH_COLUMNS
uniform sampler2D morphs;  // by target, vertex and column: how far it moves
uniform ivec3 morph_layout;  // where its weights begin in a pose; how many; how many vertices

Vertex morphed(Vertex vertex, int pose_start) {
    for (int target = 0; target < morph_layout.y; target++) {
        int place = morph_layout.x + target;
        float weight = entry(poses, pose_start + (place >> 2))[place & 3];
        if (weight == 0.0) continue;
        int at = MORPH_COLUMNS * (target * morph_layout.z + gl_VertexID);
        vertex.position += weight * entry(morphs, at).xyz;
#ifdef MORPH_NORMAL
        vertex.normal += weight * entry(morphs, at + MORPH_NORMAL).xyz;
#endif
#ifdef MORPH_TANGENT
        vertex.tangent += weight * entry(morphs, at + MORPH_TANGENT).xyz;
#endif
    }
    return vertex;
}
#endif

// From the bind pose to the mesh's own frame.
Vertex skinned(Vertex vertex, int pose) {
    int pose_start = pose * pose_length;
#ifdef MORPH_COLUMNS
    vertex = morphed(vertex, pose_start);
#endif
    mat3x4 rows = weighted_joint(pose_start, influences[0]);
    for (int each = 1; each < min(INFLUENCES, 4); each++)
        rows += weighted_joint(pose_start, influences[each]);
#if INFLUENCES > 4
    for (int each = 0; each < INFLUENCES - 4; each++)
        rows += weighted_joint(pose_start, more_influences[each]);
#endif
    // Cofactors turn a normal as the inverse transpose does, but for the determinant.
    vec3 x = rows[0].xyz, y = rows[1].xyz, z = rows[2].xyz;
    mat3 cofactors = mat3(cross(y, z), cross(z, x), cross(x, y));
    vec3 normal = vertex.normal * cofactors * (dot(x, cofactors[0]) < 0.0 ? -1.0 : 1.0);
    return Vertex(vec4(vertex.position, 1) * rows, normal, vec4(vertex.tangent, 0) * rows);
}
