// Tours the arena at full throttle, from one random place to the next. It
// picks another whenever it is bumped.
//
// `pfxgen build` makes driver.h from the game's WIT.

#include <math.h>
#include <stdbool.h>

#include "driver.h"

static driver_vec2_t goal;
static bool has_goal;

// An export owns its arguments, and so must free them.
void exports_driver_bump(driver_car_t *me, driver_vec2_t *push) {
  if (!has_goal) {
    example_bumpers_game_size(&goal);
    goal.x *= example_bumpers_game_random();
    goal.y *= example_bumpers_game_random();
  }
  push->x = goal.x - me->position.x;
  push->y = goal.y - me->position.y;
  has_goal = hypot(push->x, push->y) > 8;
  driver_car_free(me);
}

void exports_driver_collided(driver_collision_t *hit) {
  driver_string_t text;
  driver_string_set(&text, hit->won ? "just passing through" : "wheee!");
  pfx_mods_log_line(&text);
  has_goal = false;
  driver_collision_free(hit);
}
