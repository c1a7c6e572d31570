// Stone courses on walls. On the ground, paving in the town and its plaza, and grass elsewhere.
shader_type spatial;
render_mode cull_disabled;

uniform bool has_town = false;
uniform bool is_stone = false;

varying vec3 place;
varying vec3 facing;

float hash(vec2 cell) {
	return fract(sin(dot(cell, vec2(12.9898, 78.233))) * 43758.5453);
}

float slabs(vec2 at) {
	float blur = length(fwidth(at));
	at.x += 0.5 * floor(at.y);
	vec2 edge = 0.5 - abs(fract(at) - 0.5);
	float joint = 1.0 - smoothstep(0.015, 0.025 + blur, min(edge.x, edge.y));
	return 1.0 + (0.12 * (hash(floor(at)) - 0.5) - 0.16 * joint) * (1.0 - smoothstep(0.1, 0.6, blur));
}

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	facing = mat3(MODEL_MATRIX) * NORMAL;
}

void fragment() {
	bool in_town = place.x > -520.0 && place.x < 725.0 && place.z > -840.0 && place.z < -70.0;
	bool on_road = abs(place.x) < 8.0 && place.z < 124.0 && place.z > -75.0;
	float radius = length(place.xz);
	float paving = slabs(place.xz / 1.6);
	float courses = slabs(vec2((place.x + place.z) / 2.0, place.y));
	if (abs(normalize(facing).y) < 0.5) {
		ALBEDO = COLOR.rgb * courses;
	} else if (is_stone) {
		ALBEDO = COLOR.rgb * paving;
	} else if (has_town && (in_town || on_road || radius < 44.0)) {
		bool in_ring = radius < 44.0 && mod(radius, 11.0) > 10.0;
		ALBEDO = (in_ring ? vec3(0.56, 0.44, 0.36) : vec3(0.68, 0.63, 0.54)) * paving;
	} else {
		ALBEDO = COLOR.rgb * (0.94 + 0.12 * hash(floor(place.xz / 5.0)));
	}
	SPECULAR = 0.0;
}
