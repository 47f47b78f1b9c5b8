//! A target as users write it: reading, checking, and its JSON Schema.

use serde_json::{Map, Value, json};

use super::target::{FIGURES, Figure, Target, Topology};
use crate::error::{Code, Result, bail, refusal};
use crate::json;

const FORMAT: &str = "tilescope-target";
const VERSION: u32 = 1;
/// A mesh's costs follow from every pair of tiles that exchange.
const MAX_MESH_TILES: u32 = 4096;
const MAX_ALL_TILES: u32 = 1 << 17;

impl Figure {
    /// The field's name in camelCase.
    fn key(&self) -> String {
        let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
        let mut words = self.field.split('_');
        words.next().map(str::to_owned).into_iter().chain(words.map(capitalised)).collect()
    }
}

fn refuse(field: &str, fault: String) -> Result<()> {
    Err(refusal!(InvalidOption, "{field} {fault}").at_path(field))
}

/// Checks and removes the keys that say what a file is.
fn without_header(mut fields: Map<String, Value>) -> Result<Map<String, Value>> {
    fields.shift_remove("$schema");
    let format = fields.shift_remove("format").unwrap_or(FORMAT.into());
    let version = fields.shift_remove("version").unwrap_or(VERSION.into());
    json::check_header([&format, &version], (FORMAT, VERSION), Code::InvalidOption, "target")?;
    Ok(fields)
}

impl Target {
    /// Reads a built-in's name, or an object whose missing fields come from the one it names.
    pub fn from_json(target: &Value) -> Result<Self> {
        let named =
            |name: Option<&str>| Self::builtin().into_iter().find(|builtin| Some(builtin.name.as_str()) == name);
        let Value::Object(fields) = target else {
            let Some(builtin) = named(target.as_str()) else {
                bail!(InvalidOption, "the target must be \"mk1\", \"mk2\", \"bow\" or a target object, found {target}");
            };
            return Ok(builtin);
        };
        let base = named(target["name"].as_str()).unwrap_or_else(|| Self { name: "custom".into(), ..Self::mk2() });
        let mut merged = json!(base);
        for (field, value) in without_header(fields.clone())? {
            // Files write a clock as 1.5e9, which JSON readers take for a fraction.
            let whole = value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0 && *number >= 0.0);
            merged[field] = whole.map_or(value, |number| json!(number as u64));
        }
        json::convert(&merged, Code::InvalidOption, "the target")
    }

    /// Refuses figures with which no estimate could be made.
    pub fn check(&self) -> Result<()> {
        for figure @ Figure { limits: [least, most], get, .. } in FIGURES {
            if !(*least..=*most).contains(&get(self)) {
                return refuse(&figure.key(), format!("must be from {least} to {most}, found {}", get(self)));
            }
        }
        let Self { tiles, io_tiles, ipus, mesh_columns, .. } = *self;
        let is_mesh = self.exchange == Topology::Mesh;
        match () {
            _ if self.name.is_empty() => refuse("name", "must not be empty".into()),
            _ if io_tiles >= tiles => {
                refuse("ioTiles", format!("must leave one of the {tiles} tiles to compute, found {io_tiles}"))
            }
            _ if self.all_tiles() > MAX_ALL_TILES => {
                refuse("ipus", format!("× tiles may be {MAX_ALL_TILES} at most, found {ipus} × {tiles}"))
            }
            _ if is_mesh && tiles > MAX_MESH_TILES => {
                refuse("tiles", format!("of a mesh may be {MAX_MESH_TILES} at most, found {tiles}"))
            }
            _ if is_mesh && mesh_columns > tiles => {
                refuse("meshColumns", format!("may be the {tiles} tiles at most, found {mesh_columns}"))
            }
            _ => Ok(()),
        }
    }

    /// The JSON Schema of a target file. `x-group` is the section of a form that a field belongs in.
    pub fn schema() -> Value {
        let mut properties = json!({
            "$schema": { "type": "string" },
            "format": { "const": FORMAT },
            "version": { "const": VERSION },
            "name": {
                "title": "Name",
                "description": "Fields that are left out are those of the built-in of this name, or else the Mk2's.",
                "x-group": "Chip",
                "type": "string",
                "minLength": 1,
                "default": "custom",
            },
            "exchange": {
                "title": "Topology",
                "description": "Whether every tile reaches every other directly, or through a 2-D mesh.",
                "x-group": "Exchange",
                "enum": [Topology::AllToAll, Topology::Mesh],
                "default": Topology::AllToAll,
            },
        });
        for figure @ Figure { group, title, help, limits: [least, most], get, .. } in FIGURES {
            properties[figure.key()] = json!({
                "title": title,
                "description": help.trim(),
                "x-group": group,
                "type": "integer",
                "minimum": least,
                "maximum": most,
                "default": get(&Self::mk2()),
            });
        }
        json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "Tilescope target",
            "type": "object",
            "additionalProperties": false,
            "properties": properties,
        })
    }
}
