package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/annotation"
)

const checksPath = runtimePath + "/checks"

// checkCall writes the checks that an import's annotations ask for.
func (fr *frame) checkCall() {
	checks, _ := annotation.ParseChecks(fr.f.part.schema.Meta, fr.f.schema) // lowering has refused any mistake
	var ofStage, ofArguments []jen.Code
	for _, check := range checks {
		if check.Type == nil {
			ofStage = append(ofStage, mustPass(checkStage(check)))
		} else {
			ofArguments = append(ofArguments, checkAlong(check, check.Path, fr.f.params[check.Param], jen.Id(fr.params[fr.f][check.Param])))
		}
	}
	if ofStage != nil {
		fr.add(jen.If(onCall("NewContext")).Block(ofStage...))
	}
	fr.add(ofArguments...)
}

func mustPass(call jen.Code) jen.Code {
	return jen.If(jen.Err().Op(":=").Add(call), jen.Err().Op("!=").Nil()).Block(jen.Return(jen.Err()))
}

func checkStage(check annotation.Check) jen.Code {
	args := []jen.Code{onCall("Context")}
	if check.Name == "side" {
		return jen.Qual(checksPath, "OnSide").Call(append(args, jen.Qual(checksPath, exported(check.Text)))...)
	}
	for _, phase := range check.Allowed {
		args = append(args, jen.Lit(phase))
	}
	return jen.Qual(checksPath, "InPhase").Call(args...)
}

// checkAlong checks what the rest of a path leads to from v, which is of type t.
func checkAlong(check annotation.Check, path []annotation.Step, t *typ, v *jen.Statement) jen.Code {
	if len(path) == 0 {
		return mustPass(checkValue(check, v))
	}
	t = t.real()
	if field := int(path[0]); field >= 0 {
		return checkAlong(check, path[1:], t.parts[field], v.Clone().Dot(t.fieldName(field)))
	}
	body := checkAlong(check, path[1:], t.parts[0], jen.Id("item"))
	if path[0] == annotation.Each {
		return jen.For(jen.Id("_, item").Op(":=").Range().Add(v)).Block(body)
	}
	return jen.If(jen.Id("item, ok").Op(":=").Add(v).Dot("Get").Call(), jen.Id("ok")).Block(body)
}

func checkValue(check annotation.Check, v jen.Code) jen.Code {
	rule, name := jen.Lit(annotation.Spell(check.Annotation)), "Range"
	switch {
	case check.Name == "own-id":
		return jen.Qual(checksPath, "OwnID").Call(onCall("Context"), v, rule)
	case check.Name == "length" && check.Type.Elem() != nil:
		name = "ListLength"
	case check.Name == "length":
		name = "StringLength"
	}
	return jen.Qual(checksPath, name).Call(v, jen.Id(check.Min), jen.Id(check.Max), rule)
}
