// glTF's metallic-roughness model: Lambert under GGX. Light is given over pi, so pi is left out.
struct Shaded {
    vec3 position;
    vec3 face_normal;  // on the side that is seen, before any normal map
    vec3 normal;
    vec3 toward_eye;
    float facing;  // the normal's part toward the eye
    float roughness;
    vec3 diffuse;  // the share of light that is scattered
    vec3 specular;  // the share of light from all around that is reflected
    vec3 head_on;  // Fresnel's reflectance there
    vec3 bounces;  // makes up for light that bounces more than once between microfacets
};

Shaded shaded(vec3 position, vec3 face_normal, vec3 normal, vec3 toward_eye,
              vec3 color, float metallic, float roughness) {
    float facing = clamp(abs(dot(normal, toward_eye)), 1e-3, 1.0);
    // Karis's fit to the split sum's second half.
    vec4 fit = roughness * vec4(-1, -0.0275, -0.572, 0.022) + vec4(1, 0.0425, 1.04, -0.04);
    float grazing = min(fit.x * fit.x, exp2(-9.28 * facing)) * fit.x + fit.y;
    vec2 terms = vec2(-1.04, 1.04) * grazing + fit.zw;
    // With this, and with only what is not reflected being scattered, white gives back just what
    // it is given.
    vec3 metal_bounces = 1.0 + color * (1.0 / (terms.x + terms.y) - 1.0);
    float coat = 0.04 * terms.x + terms.y;
    vec3 specular = metallic * max(color * terms.x + terms.y, 0.0) * metal_bounces
                  + (1.0 - metallic) * coat;
    vec3 diffuse = color * (1.0 - metallic) * (1.0 - coat);
    vec3 head_on = mix(vec3(0.04), color, metallic), bounces = mix(vec3(1), metal_bounces, metallic);
    return Shaded(position, face_normal, normal, toward_eye, facing, roughness,
                  diffuse, specular, head_on, bounces);
}

// The share of light from one direction that goes to the eye.
vec3 reflected(Shaded point, vec3 toward_light) {
    float alpha = max(point.roughness * point.roughness, 0.003);
    vec3 halfway = normalize(toward_light + point.toward_eye);
    float lit = max(dot(point.normal, toward_light), 0.0);
    float aligned = min(abs(dot(point.normal, halfway)), 1.0);
    float spread = alpha / (1.0 - aligned * aligned * (1.0 - alpha * alpha));
    // Hammon's approximation of height-correlated Smith.
    float visibility = 0.5 / mix(2.0 * lit * point.facing, lit + point.facing, alpha + 1e-4);
    float slant = 1.0 - max(dot(halfway, toward_light), 0.0);
    vec3 fresnel = mix(point.head_on, vec3(1), slant * slant * slant * slant * slant);
    return lit * (point.diffuse + spread * spread * visibility * fresnel * point.bounces);
}
