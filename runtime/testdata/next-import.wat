(component (import "pfx-test:play/game@0.2.0" (instance (export "seed" (func (result u64))))))
