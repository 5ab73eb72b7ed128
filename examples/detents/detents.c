/* A force effect of one's own: notches along x, like those of a dial. Build it with
 *
 *   INCLUDE=$(python -c "from sensepipe_plugins.haptics import INCLUDE; print(INCLUDE)")
 *   cc -O2 -shared -fPIC -I "$INCLUDE" detents.c -o libdetents.so -lm
 *
 * On Windows, use one of these in Command Prompt, and name detents.dll in detents.toml. FOLDER is
 * what that Python command prints.
 *
 *   cl /O2 /LD /I "FOLDER" detents.c
 *   gcc -O2 -shared -static -I "FOLDER" detents.c -o detents.dll
 */
#include <math.h>

#include "sensepipe_haptics.h"

SP_EXPORT sp_vec sp_effect_detents(const sp_tip *tip, const double *numbers) {
    const double full_turn = 6.283185307179586;
    double spacing = numbers[0], newtons = numbers[1];
    return (sp_vec){-newtons * sin(full_turn * tip->position.x / spacing), 0, 0};
}
