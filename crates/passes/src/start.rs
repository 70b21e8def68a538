//! Adds the function that does what the C start-up code does: constructors, the entry, then `exit`.

use cinch_ir::{
    Block, Body, Call, Constant, Function, FunctionId, Instruction, Linkage, Module, Op, Operand, Symbol,
    Terminator, Type,
};

pub const START: &str = "__cinch_start";
/// Yields the entry function's parameter whose position it is given.
pub const ENTRY_PARAMETER: &str = "__cinch_entry_parameter";

pub fn add_start(module: &mut Module, entry: FunctionId) -> FunctionId {
    let entry_parameter = module.functions.push(declaration(ENTRY_PARAMETER));
    let at_exit = module.functions.push(declaration("atexit"));
    let exit = module.functions.push(declaration("exit"));

    let mut body = Body::default();
    let mut instructions = Vec::new();
    let mut call = |callee: FunctionId, arguments: Vec<Operand>, results: Vec<_>| {
        let call = Call { results, callee: address_of(callee), arguments, variadic: Vec::new() };
        instructions.push(Instruction { op: Op::Call(Box::new(call)), place: None });
    };
    // Handlers run in reverse order of registration, so these come after the program's own.
    for &destructor in module.destructors.iter().rev() {
        call(at_exit, vec![address_of(destructor)], Vec::new());
    }
    for &constructor in &module.constructors {
        call(constructor, Vec::new(), Vec::new());
    }
    let mut arguments = Vec::new();
    for (position, parameter) in module.functions[entry].parameters.iter().enumerate() {
        let argument = body.values.push(parameter.ty);
        call(entry_parameter, vec![address_of(entry), int(position as u128)], vec![argument]);
        arguments.push(Operand::Value(argument));
    }
    // What another entry returns belongs to its caller, so it is kept alive through the exit.
    let results: Vec<_> = module.functions[entry].results.iter().map(|&ty| body.values.push(ty)).collect();
    call(entry, arguments, results.clone());
    let kept = results.into_iter().filter(|_| module.functions[entry].name != "main").map(Operand::Value);
    call(exit, [int(0)].into_iter().chain(kept).collect(), Vec::new());

    let terminator = Terminator::Unreachable;
    body.blocks.push(Block { phis: Vec::new(), instructions, terminator, terminator_place: None });
    module.functions.push(Function { body: Some(body), ..declaration(START) })
}

fn declaration(name: &str) -> Function {
    Function {
        name: name.to_owned(),
        linkage: Linkage::Internal,
        parameters: Vec::new(),
        variadic: false,
        results: Vec::new(),
        no_return: false,
        in_runtime: true,
        body: None,
        place: None,
    }
}

fn address_of(function: FunctionId) -> Operand {
    Operand::Constant(Constant::Address { symbol: Symbol::Function(function), offset: 0 })
}

fn int(value: u128) -> Operand {
    Operand::Constant(Constant::Bits(Type::Int(32), value))
}
