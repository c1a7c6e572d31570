// A model in its own colours. UV holds each limb's swing and the height of its joint.
shader_type spatial;

uniform float stride = 0.0;
uniform bool lies = false;

void vertex() {
	// The colour stands in for a phase, so that a crowd is not in step.
	float angle = UV.x * stride * sin(TIME * 10.0 + COLOR.a * TAU);
	float below = UV.y - VERTEX.y;
	VERTEX.y = UV.y - below * cos(angle);
	VERTEX.z += below * sin(angle);
	if (lies) {
		VERTEX = vec3(VERTEX.y - 0.8, 0.3 - VERTEX.x, VERTEX.z);
		NORMAL = vec3(NORMAL.y, -NORMAL.x, NORMAL.z);
	}
}

void fragment() {
	ALBEDO = COLOR.rgb;
	SPECULAR = 0.0;
}
