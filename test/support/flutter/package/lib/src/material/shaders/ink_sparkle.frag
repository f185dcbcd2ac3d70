#include <flutter/runtime_effect.glsl>

out vec4 color;

void main() {
  color = vec4(FlutterFragCoord(), 0.0, 1.0);
}
