;; The grammar of names, their uniqueness and their annotations.
;; Each nested component is a case by itself, valid unless it has an "error".
(component
  (component (@custom "case" "labels")
    (import "a" (func))
    (import "is-XML" (func))
    (import "v2-0" (func))
    (import "x-1y" (func))
    (import "X9" (func)))

  (component (@custom "case" "mixed case")
    (@custom "error" "\"isXML\" is not in kebab case")
    (import "isXML" (func)))

  (component (@custom "case" "leading digit")
    (@custom "error" "kebab case")
    (import "3d" (func)))

  (component (@custom "case" "underscore")
    (@custom "error" "kebab case")
    (import "a_b" (func)))

  (component (@custom "case" "control characters are escaped")
    (@custom "error" "name \"a\\x1b[2J\"")
    (import "a\1b[2J" (func)))

  (component (@custom "case" "long names are cut")
    (@custom "error" "aaaa\"… is not")
    (import "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa_" (func)))

  (component (@custom "case" "interfaces")
    (import "a:b/c" (func))
    (import "a:b/c@0.1.0" (func))
    (import "a:b/c@1.0.0-RC.1+x" (func))
    (import "a:b/c@1.0.0-rc.1+x" (func))
    (import "a:b/XML" (func)))

  (component (@custom "case" "package in capitals")
    (@custom "error" "lower case")
    (import "a:B/c" (func)))

  (component (@custom "case" "no interface")
    (@custom "error" "namespace:package/interface")
    (import "a:b" (func)))

  (component (@custom "case" "version with a leading zero")
    (@custom "error" "not a semantic version")
    (import "a:b/c@01.0.0" (func)))

  (component (@custom "case" "version of two parts")
    (@custom "error" "not a semantic version")
    (import "a:b/c@1.2" (func)))

  (component (@custom "case" "case does not tell names apart")
    (@custom "error" "import \"AB\" conflicts with the earlier \"ab\"")
    (import "ab" (func))
    (import "AB" (func)))

  (component (@custom "case" "nor interfaces")
    (@custom "error" "conflicts")
    (import "a:b/c" (func))
    (import "a:b/C" (func)))

  (component (@custom "case" "nor cases")
    (@custom "error" "case \"A\" conflicts")
    (type (variant (case "a") (case "A"))))

  (component (@custom "case" "an import and an export may share a name")
    (import "a" (func))
    (export "a" (func 0)))

  (component (@custom "case" "annotations")
    (import "car" (type $car (sub resource)))
    (import "[constructor]car" (func (result (result (own $car) (error u8)))))
    (import "[method]car.steer" (func (param "self" (borrow $car))))
    (import "[static]car.nearest" (func)))

  (component (@custom "case" "a method and a static function of one name")
    (@custom "error" "conflicts")
    (import "car" (type $car (sub resource)))
    (import "[method]car.go" (func (param "self" (borrow $car))))
    (import "[static]car.go" (func)))

  (component (@custom "case" "a function named as its resource")
    (@custom "error" "conflicts with the earlier \"car\"")
    (import "car" (type $car (sub resource)))
    (import "[static]car.CAR" (func)))

  (component (@custom "case" "a constructor that returns nothing")
    (@custom "error" "must return an own handle")
    (import "car" (type $car (sub resource)))
    (import "[constructor]car" (func)))

  (component (@custom "case" "a method that owns self")
    (@custom "error" "a borrow named self")
    (import "car" (type $car (sub resource)))
    (import "[method]car.go" (func (param "self" (own $car)))))

  (component (@custom "case" "a method of another resource")
    (@custom "error" "named \"bus\" beside it")
    (import "car" (type $car (sub resource)))
    (import "bus" (type (sub resource)))
    (import "[method]bus.go" (func (param "self" (borrow $car)))))

  (component (@custom "case" "a static function of a value type")
    (@custom "error" "needs a resource named \"car\"")
    (type $t u8)
    (import "car" (type (eq $t)))
    (import "[static]car.go" (func)))
)
