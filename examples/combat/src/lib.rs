//! Settles one blow between two characters.

// `pfxgen compute new` gives a module its own copy, as src/sdk.rs.
#[path = "../../../templates/compute/src/sdk.rs"]
mod sdk;

use sdk::{Error, Input, KeyBlock, Output, Value, json};

sdk::entry!(strike);

fn strike(input: Input) -> Result<Output, Error> {
    let fighter = |role: &str| input.invocation[role].as_str().and_then(|id| input.block(id)).ok_or("no such fighter");
    let (attacker, defender) = (fighter("attacker")?, fighter("defender")?);

    // Only characters come with the input, so the weapon is asked for.
    let weapon = attacker.state["weapon"].as_str().and_then(sdk::host::kb_read);
    let edge = weapon.map_or(0, |weapon| number(&weapon.attributes["damage"]));
    let force = number(&attacker.attributes["attack"]).saturating_add(edge);
    let hp = number(&defender.state["health"]["current"]);
    let damage = force.saturating_sub(number(&defender.attributes["defense"])).max(1).min(hp);
    let felled = damage > 0 && damage == hp;

    let mut output = Output::default();
    output.sub(defender, "health.current", damage);
    output.event(&format!("{} hits {} for {damage}.", attacker.name, defender.name));
    if felled {
        output.set(defender, "status", "fallen");
        output.add(attacker, "xp", number(&defender.attributes["worth"]));
        output.upsert(KeyBlock {
            id: format!("{}-remains", defender.id),
            block_type: "item".into(),
            name: format!("Remains of {}", defender.name),
            ..KeyBlock::default()
        });
    }
    output.report(json!({ "kind": "combat", "damage": damage, "remaining": hp - damage, "felled": felled }));
    Ok(output)
}

/// The manifest's schemas have checked those that must be there. To them 7.0 is an integer too.
fn number(value: &Value) -> i64 {
    value.as_i64().or(value.as_f64().map(|n| n as i64)).unwrap_or(0)
}
