//! A function block that is ready to be called, and what it takes.

use std::path::Path;

use fgdb_block::host::Seeds;
use fgdb_block::{Manifest, Parameter};
use fgdb_store::Result;
use fgdb_store::records::{Block, Params};

use crate::blocks::declaration::{Declaration, NativeCode};
use crate::script::Script;
use crate::worker::protocol::{Interface, ModuleFolders, Runtime};
use crate::worker::supervise::Supervisor;

pub(crate) struct Function {
    pub(crate) block: Block,
    pub(crate) program: Program,
    pub(crate) modules: ModuleFolders,
}

/// What runs when a function is called.
pub(crate) enum Program {
    /// A worker loads it.
    Native {
        code: NativeCode,
        interface: Interface,
        fixed: Params,
    },
    /// A worker starts it as a process.
    Command(Box<Script>),
}

impl Program {
    /// A native block is loaded in a worker, to hear what it says about itself.
    pub(crate) fn inspect(folder: &Path, supervisor: Supervisor) -> Result<Self> {
        match Declaration::read(folder)? {
            Declaration::Native { code, fixed } => {
                let interface = supervisor.inspect(code.source(folder), folder)?;
                Ok(Self::Native {
                    code,
                    interface,
                    fixed,
                })
            }
            Declaration::Command(script) => Ok(Self::Command(script)),
        }
    }

    pub(crate) fn is_builtin(&self) -> bool {
        matches!(
            self,
            Self::Native {
                code: NativeCode::Builtin(_),
                ..
            }
        )
    }

    /// `None` if it takes any number.
    pub(crate) fn input_count(&self) -> Option<usize> {
        match self {
            Self::Native { interface, .. } => Some(interface.input_count),
            Self::Command(script) => script.input_count,
        }
    }

    /// The parameters of `wrap --set`, which hold unless a line gives other values.
    pub(crate) fn fixed_params(&self) -> Params {
        match self {
            Self::Native { fixed, .. } => fixed.clone(),
            Self::Command(_) => Params::new(),
        }
    }

    pub(crate) fn manifest(&self) -> Option<&Manifest> {
        match self {
            Self::Native { interface, .. } => Some(&interface.manifest),
            Self::Command(script) => script.manifest.as_ref(),
        }
    }
}

impl Function {
    pub(crate) fn open(
        block: Block,
        modules: ModuleFolders,
        supervisor: Supervisor,
    ) -> Result<Self> {
        match Program::inspect(&block.path, supervisor) {
            Ok(program) => Ok(Self {
                block,
                program,
                modules,
            }),
            Err(error) => Err(error.within(format_args!("cannot use the function {block}"))),
        }
    }

    pub(crate) fn version(&self) -> Option<String> {
        match &self.program {
            Program::Native { interface, .. } => Some(interface.manifest.version.clone()),
            Program::Command(script) => script.version.clone(),
        }
    }

    pub(crate) fn script(&self) -> Option<&Script> {
        match &self.program {
            Program::Native { .. } => None,
            Program::Command(script) => Some(script),
        }
    }

    pub(crate) fn runtime(&self) -> Runtime {
        self.script().map_or(Runtime::Native, Script::runtime)
    }

    /// `None` unless its manifest declares that parameter.
    pub(crate) fn parameter(&self, name: &str) -> Option<&Parameter> {
        let parameters = &self.program.manifest()?.parameters;
        parameters.iter().find(|parameter| parameter.name == name)
    }

    pub(crate) fn as_passed(&self, name: &str, value: String) -> String {
        as_passed(self.parameter(name), value)
    }

    /// `None` unless its manifest declares a seed.
    pub(crate) fn seeds(&self) -> Option<Seeds> {
        match &self.program {
            Program::Native { interface, .. } => Seeds::of(&interface.manifest),
            Program::Command(script) => Seeds::of_script(script.manifest.as_ref()?),
        }
    }
}

/// A parameter's value as the block gets it: an integer such as `1e3` has all its digits.
pub(crate) fn as_passed(declared: Option<&Parameter>, value: String) -> String {
    match declared {
        Some(parameter) => parameter.as_passed(&value),
        None => value,
    }
}
