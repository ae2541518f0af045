// Package escape holds pfx to its promise that no mod can harm the game.
//
// Its gate is a table of hostile mods, each with the refusal or the cause that
// it must get. Each runs in a child process, beside a healthy mod, under caps on
// CPU time and memory. An endless one is tried three times: against fuel, against a
// deadline, and on the interpreter. PFX_SLOW=1 adds the interpreted ones and a few more.
// TestEscapeIsNoticed opens holes on purpose, to show that the gate can fail.
//
// To add a mod, add a row to the file for its kind:
//
//	{name: "growth at once", want: runtime.CauseMemory, mod: running(drop(push(65535).Op(wasm.OpMemoryGrow))).wrapped},
//
// Each threat is tried by these subtests of TestEscape:
//
//	reading, changing or deleting files       data/reads…, data/changes…, data/deletes…, links in data/ and files/
//	starting a program, or loading code       capabilities/starting…, capabilities/loading…, capabilities/trusted…machine_code…
//	planting an executable                    data/plants…
//	a download that is not allowed            data/downloads…, data/is_redirected…, data/names_a_host…
//	stealing a token or a secret              capabilities/the_account's_secret…, capabilities/the_environment's_tokens
//	an import that it may not use             capabilities/currency…, capabilities/a_claim…
//	cheating                                  capabilities/made-up_input, capabilities/raw_packets
//	changing the game's or meter's globals    capabilities/trusted…a_global…, meter/
//	crashing the game                         boundary/, loading/, zips/
//	freezing it                               work/, compute/
//	using up its memory                       memory/
//	harming another mod                       links/, floods/, boundary/
//	taking over a terminal                    report/
//	abusing a queue, a table or a batch       batches/
//	any of these from a script                lua/
//
// The other tests here are those that need the whole stack: deadlines, leaks
// and races.
package escape

//go:generate go tool pfxgen host --world siege --out ../internal/siege wit
