//! The SDK for compute modules: typed envelopes, the host's two functions, and
//! `entry!`, which makes the exports. It needs only `serde_json`.
#![allow(dead_code)] // No module uses all of it.

pub use serde_json::{Value, json};

/// Why a module gave up. The ABI has no room for the text: the host sees only -1.
pub type Error = Box<dyn std::error::Error>;

/// What a module is asked.
pub struct Input {
    pub world_ref: Value,
    /// The blocks whose types the manifest lists.
    pub key_blocks: Vec<KeyBlock>,
    /// `Null` if there is none.
    pub narrative_state: Value,
    /// The caller's parameters, or `Null`.
    pub invocation: Value,
}

impl Input {
    /// Reads an input envelope.
    pub fn from_json(mut json: Value) -> Result<Input, Error> {
        let Value::Array(blocks) = take(&mut json, "key_blocks") else {
            return Err("key_blocks is not an array".into());
        };
        Ok(Input {
            world_ref: take(&mut json, "world_ref"),
            key_blocks: blocks.into_iter().map(KeyBlock::from_json).collect::<Result<_, _>>()?,
            narrative_state: take(&mut json, "narrative_state"),
            invocation: take(&mut json, "invocation"),
        })
    }

    /// Finds a block by its id.
    pub fn block(&self, id: &str) -> Option<&KeyBlock> {
        self.key_blocks.iter().find(|block| block.id == id)
    }
}

/// Something in the world.
#[derive(Clone, Default)]
pub struct KeyBlock {
    pub id: String,
    pub block_type: String,
    pub name: String,
    /// What does not change, or `Null`.
    pub attributes: Value,
    /// What deltas change, or `Null`.
    pub state: Value,
    /// The rest of the block's JSON, which an upsert keeps, or `Null`.
    pub rest: Value,
}

impl KeyBlock {
    fn from_json(mut json: Value) -> Result<KeyBlock, Error> {
        let text = |name: &str| json[name].as_str().map(String::from);
        let (id, block_type) = text("id").zip(text("block_type")).ok_or("a key block has no id or type")?;
        let name = text("name").unwrap_or_default();
        let (attributes, state) = (take(&mut json["body"], "attributes"), take(&mut json["body"], "state"));
        Ok(KeyBlock { id, block_type, name, attributes, state, rest: json })
    }

    fn into_json(self) -> Value {
        let mut json = self.rest;
        for (name, text) in [("id", self.id), ("block_type", self.block_type), ("name", self.name)] {
            json[name] = text.into();
        }
        for (name, part) in [("attributes", self.attributes), ("state", self.state)] {
            if !part.is_null() {
                json["body"][name] = part;
            }
        }
        json
    }
}

/// What a module answers. The host applies all of it, or none.
#[derive(Default)]
pub struct Output {
    state_delta: Vec<Value>,
    timeline_events: Vec<Value>,
    new_key_blocks: Vec<Value>,
    battle_report: Value,
}

impl Output {
    /// Adds to the number at a dotted path in a block's state.
    pub fn add(&mut self, block: &KeyBlock, path: &str, amount: impl Into<Value>) {
        self.delta("add", block, path, amount.into());
    }

    /// Subtracts from the number at a dotted path in a block's state.
    pub fn sub(&mut self, block: &KeyBlock, path: &str, amount: impl Into<Value>) {
        self.delta("sub", block, path, amount.into());
    }

    /// Puts a value at a dotted path in a block's state.
    pub fn set(&mut self, block: &KeyBlock, path: &str, value: impl Into<Value>) {
        self.delta("set", block, path, value.into());
    }

    fn delta(&mut self, op: &str, block: &KeyBlock, path: &str, value: Value) {
        self.state_delta.push(json!({ "op": op, "key_block_id": block.id, "path": path, "value": value }));
    }

    /// Appends an event to the timeline. The host stamps its time.
    pub fn event(&mut self, summary: &str) {
        self.timeline_events.push(json!({ "event_type": "state_update", "status": "canon", "summary": summary }));
    }

    /// Creates a block, or replaces the one with its id.
    pub fn upsert(&mut self, block: KeyBlock) {
        self.new_key_blocks.push(block.into_json());
    }

    /// Sets the report: an object, whose `kind` says what else it holds.
    pub fn report(&mut self, report: Value) {
        self.battle_report = report;
    }

    /// Makes the output envelope.
    pub fn into_json(self) -> Value {
        Value::from_iter([
            ("state_delta", self.state_delta.into()),
            ("timeline_events", self.timeline_events.into()),
            ("new_key_blocks", self.new_key_blocks.into()),
            ("battle_report", self.battle_report),
        ])
    }
}

fn take(object: &mut Value, name: &str) -> Value {
    object.as_object_mut().and_then(|members| members.remove(name)).unwrap_or_default()
}

const FAILED: i64 = -1;
const TOO_SMALL: i64 = -2;

/// The host's functions. A module imports only those that it calls, and its
/// manifest must list them in `host_functions`.
#[cfg(target_arch = "wasm32")]
pub mod host {
    use super::{KeyBlock, TOO_SMALL, Value};

    type Import = unsafe extern "C" fn(*const u8, usize, *mut u8, usize) -> i64;

    #[link(wasm_import_module = "nexus")]
    unsafe extern "C" {
        #[link_name = "kb_read"]
        fn raw_kb_read(id: *const u8, len: usize, out: *mut u8, cap: usize) -> i64;
        #[link_name = "narrative_query"]
        fn raw_narrative_query(query: *const u8, len: usize, out: *mut u8, cap: usize) -> i64;
    }

    /// Looks up any of the caller's blocks, whatever its type.
    pub fn kb_read(id: &str) -> Option<KeyBlock> {
        KeyBlock::from_json(ask(raw_kb_read, id)?).ok()
    }

    /// Returns the narrative's state, if there is one.
    pub fn narrative_query(query: &Value) -> Option<Value> {
        ask(raw_narrative_query, &query.to_string())
    }

    fn ask(import: Import, question: &str) -> Option<Value> {
        let mut answer = Vec::with_capacity(4096);
        loop {
            // SAFETY: the host writes at most the capacity, and returns how much it wrote.
            unsafe {
                match import(question.as_ptr(), question.len(), answer.as_mut_ptr(), answer.capacity()) {
                    TOO_SMALL => answer = Vec::with_capacity(answer.capacity() * 4),
                    written => {
                        answer.set_len(written.try_into().ok()?);
                        return serde_json::from_slice(&answer).ok();
                    }
                }
            }
        }
    }
}

/// Grows the heap during start-up. The host resets a module in place if its
/// memory has not grown since then, which is quicker than making a new instance.
#[doc(hidden)]
pub fn reserve_heap() {
    std::hint::black_box(Vec::<u8>::with_capacity(256 << 10));
}

/// Never frees, since the host takes the whole memory back after each call.
#[doc(hidden)]
pub fn leak(len: usize) -> *mut u8 {
    std::mem::ManuallyDrop::new(Vec::with_capacity(len)).as_mut_ptr()
}

/// # Safety
///
/// The buffers must be separate results of `leak`, of those lengths, and the first filled.
#[doc(hidden)]
pub unsafe fn serve(rule: fn(Input) -> Result<Output, Error>, input: *const u8, len: usize, out: *mut u8, cap: usize) -> i64 {
    let input = unsafe { std::slice::from_raw_parts(input, len) };
    let answer = || -> Result<Vec<u8>, Error> {
        let output = rule(Input::from_json(serde_json::from_slice(input)?)?)?;
        Ok(serde_json::to_vec(&output.into_json())?)
    };
    let write = |json: &[u8]| unsafe { out.copy_from_nonoverlapping(json.as_ptr(), json.len().min(cap)) };
    match answer() {
        Err(error) => {
            // The host shows no more than this.
            let message: String = error.to_string().chars().take(1000).collect();
            write(json!({ "error": message }).to_string().as_bytes());
            FAILED
        }
        Ok(json) if json.len() > cap => TOO_SMALL,
        Ok(json) => {
            write(&json);
            json.len() as i64
        }
    }
}

/// Exports `init`, `alloc` and `compute`, for a `fn(Input) -> Result<Output, Error>`.
macro_rules! entry {
    ($rule:path) => {
        const _: () = {
            #[unsafe(export_name = "init")]
            extern "C" fn export_init() {
                $crate::sdk::reserve_heap()
            }

            #[unsafe(export_name = "alloc")]
            extern "C" fn export_alloc(len: usize) -> *mut u8 {
                $crate::sdk::leak(len)
            }

            #[unsafe(export_name = "compute")]
            unsafe extern "C" fn export_compute(input: *const u8, len: usize, out: *mut u8, cap: usize) -> i64 {
                // SAFETY: the ABI has the host pass two buffers from `alloc`.
                unsafe { $crate::sdk::serve($rule, input, len, out, cap) }
            }
        };
    };
}
pub(crate) use entry;
