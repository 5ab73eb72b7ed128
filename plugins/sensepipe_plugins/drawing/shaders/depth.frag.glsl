#include "base_color"

void main() {
    opacity_from(base_color().a);
}
