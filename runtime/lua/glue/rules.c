// The game's rules for arguments, such as @range. It would stop a mod that broke one, so the
// glue looks first, at the values as they have been lowered.

static bool is_within(const Rule *r, const Type *t, const char *at) {
  TValue v;
  if (t->kind == K_STRING || t->kind == K_LIST) {
    setivalue(&v, *(const uint32_t *)(at + t->second));
  } else {
    lift_any(NULL, t, at, NULL, &v);
  }
  union {
    int64_t i;
    uint64_t u;
    double f;
  } bounds[2];
  memcpy(bounds, r->bounds, sizeof bounds);
  if (ttisfloat(&v)) return bounds[0].f <= fltvalue(&v) && fltvalue(&v) <= bounds[1].f;
  if (t->kind == K_U64) return bounds[0].u <= (uint64_t)ivalue(&v) && (uint64_t)ivalue(&v) <= bounds[1].u;
  return bounds[0].i <= ivalue(&v) && ivalue(&v) <= bounds[1].i;
}

// check_rule follows a rule from the step of that number.
static void check_rule(Crossing *c, const Rule *r, uint32_t step, const Type *t, const char *at, const Path *path) {
  if (step == r->step_count) {
    if (!is_within(r, t, at)) complain(c, path, "it breaks the game's rule `%s`", r->text);
  } else if (t->kind == K_OPTION) {
    if (*at) check_rule(c, r, step + 1, t->elem, at + t->second, path);
  } else if (t->kind == K_LIST) {
    const char *items = *(const char *const *)at;
    for (Path item = {path, NULL, 1}; item.index <= *(const uint32_t *)(at + t->second); item.index++, items += t->elem->size) {
      check_rule(c, r, step + 1, t->elem, items, &item);
    }
  } else {
    const Field *f = &t->fields[r->steps[step]];
    check_rule(c, r, step + 1, f->type, at + f->offset, &(Path){path, f->name, r->steps[step] + 1});
  }
}

static NOINLINE void check_rules(Crossing *c, const char *params) {
  const Function *f = c->function;
  for (const Rule *r = f->rules; r < f->rules + f->rule_count; r++) check_rule(c, r, 0, f->params, params, NULL);
}
