package gen

import "github.com/dave/jennifer/jen"

const supportFolder = "abi"

func (e *emitter) liftGuestHandle(t *typ, core jen.Code) jen.Code { return nil }
func (e *emitter) lowerGuestHandle(t *typ, v jen.Code) jen.Code   { return nil }
