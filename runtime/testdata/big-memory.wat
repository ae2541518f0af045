(component
  (core module $m (memory 2000))
  (core instance (instantiate $m)))
