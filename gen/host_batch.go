package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/pfx-mod/pfx/internal/functype"
	"github.com/pfx-mod/pfx/internal/layout"
	"github.com/pfx-mod/pfx/wit"
)

// batches reports whether an export has a form that takes a slice for its first parameter.
func (f *function) batches() bool {
	return f.Kind == wit.Freestanding && len(f.params) > 0 && !functype.Mentions(f.schema, layout.Pointers|layout.Handles)
}

// batchParams declares those of f, with a slice for the first.
func (e *emitter) batchParams(f *function) []jen.Code {
	return append([]jen.Code{jen.Id(e.params[f][0]).Index().Add(e.goType(f.params[0]))}, e.paramList(f, e.params[f], 1)...)
}

// batchArgs returns the slice, and the function that lowers the arguments for one of its elements.
func (e *emitter) batchArgs(f *function) jen.Code {
	fr, first := &frame{emitter: e, f: f}, e.params[f][0]
	fr.lowerParams()
	return jen.List(jen.Id(first), jen.Func().Params(e.callParam(), jen.Id(first).Add(e.goType(f.params[0]))).Block(fr.body...))
}

func (e *emitter) declareCallEach(f *function, receiver jen.Code, callee string) {
	args := []jen.Code{jen.Id("ctx"), jen.Id(callee), jen.Lit(f.export), e.batchArgs(f)}
	helper, result, kept := "CallEach", jen.Int(), "how many calls succeeded.\nAfter an error, that is"
	if f.result != nil {
		fr := &frame{emitter: e, f: f}
		fr.add(jen.Return(e.lift(f.result, fr.resultPlace(fr.pointedTo))))
		args = append(args, jen.Func().Params(e.callParam()).Add(e.goType(f.result)).Block(fr.body...))
		helper, result, kept = "MapEach", jen.Index().Add(e.goType(f.result)), "the results of the calls that succeeded.\nAfter an error, their number is"
	}
	e.declare(apiFile, doc("%s calls %s for each element of %s, in one batch.\nIt returns %s the index of the one that failed.", f.memberEach, f.Name, e.params[f][0], kept).
		Func().Params(receiver).Id(f.memberEach).Params(append([]jen.Code{ctxParam()}, e.batchParams(f)...)...).Params(result, jen.Error()).
		Block(jen.Return(e.support(helper).Call(args...))))
}

// declareEmitEach declares the batch form of an event, whose schema is in a variable.
func (e *emitter) declareEmitEach(f *function, event string) {
	mods, value := e.beside(f, "mods"), e.goType(f.params[0])
	args := []jen.Code{jen.Id("ctx"), jen.Id(mods), jen.Id(event), jen.Lit(f.export), e.batchArgs(f)}
	results, body := jen.Null(), e.support("NotifyEach").Call(args...)
	if f.result != nil {
		fr := &frame{emitter: e, f: f}
		answer, some := fr.liftAnswer()
		fr.add(
			jen.If(jen.Id(some)).Block(jen.Return(e.support("Some").Call(jen.Id(answer)))),
			jen.Return(e.support("None").Types(value).Call()),
		)
		lift := jen.Func().Params(e.callParam()).Add(e.support("Option")).Types(value).Block(fr.body...)
		results, body = jen.Params(jen.Index().Add(value), jen.Index().Bool()), jen.Return(e.support("FilterEach").Call(append(args, lift)...))
	}
	params := append([]jen.Code{ctxParam(), jen.Id(mods).Add(e.support("Emitter"))}, e.batchParams(f)...)
	e.declare(apiFile, doc("%s is [%s] for each element of %s, in one batch for each listener.", f.emitEach, f.emit, e.params[f][0]).
		Func().Id(f.emitEach).Params(params...).Add(results).Block(body))
}

// serveRun ends the body of a @queued import, and has it repeat for a run of calls in the queue.
func (e *emitter) serveRun(fr *frame, args []jen.Code) {
	game := e.beside(fr.f, "game")
	fr.add(jen.If(
		jen.Err().Op(":=").Id(game).Dot(fr.f.member).Call(args...),
		jen.Err().Op("!=").Nil().Op("||").Op("!").Add(onCall("Next")),
	).Block(jen.Return(jen.Err())))
	fr.body = []jen.Code{jen.Id(game).Op(":=").Id("host").Call(jen.Id("state")), jen.For().Block(fr.body...)}
}

// declareTables declares the function that makes a table for each of a part's @table imports.
func (e *emitter) declareTables(pt *part) {
	for _, f := range pt.funcs {
		if f.newTable == "" {
			continue
		}
		row, to := e.goType(f.result), callFlat
		if functype.ResultInMemory(f.schema) {
			to = atAddr
		}
		lower := jen.Func().Params(e.callParam(), jen.Id("addr").Uint32(), jen.Id("v").Add(row)).Block(e.lower(f.result, to, jen.Id("v")))
		e.declare(apiFile, doc("%s returns an empty table of answers to %s, for a mod's SetTable.\nPast its rows, [Host.%s] answers.", f.newTable, f.Name, f.member).
			Func().Id(f.newTable).Params().Op("*").Add(e.support("Table")).Types(row).Block(
			jen.Return(e.support("NewTable").Call(jen.Id("Interface"), jen.Lit(f.schema.Name), lower)),
		))
	}
}
