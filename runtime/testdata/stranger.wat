(component (import "other:game/cheats@1.0.0" (instance)))
