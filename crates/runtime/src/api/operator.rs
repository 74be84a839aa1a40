//! Reduction operators.

use crate::abi::*;
use crate::datatype::Datatype;
use crate::objects::{Table, kind};
use crate::operator::{Operator, UserOperator};
use crate::rank::{Rank, Result, ensure, error};

pub type Operators = Table<UserOperator>;
kind!(UserOperator: "operator", OpHandle, MPI_ERR_OP);

impl Rank {
    #[inline]
    pub fn operator(&self, handle: OpHandle) -> Result<Operator> {
        match Operator::predefined(handle.0) {
            Some(operator) => Ok(operator),
            None => self.data.operators().get(handle).map(Operator::User),
        }
    }

    /// An operator that a reduction may use on `datatype`.
    #[inline]
    pub fn reducer(&self, handle: OpHandle, datatype: &Datatype) -> Result<Operator> {
        match self.operator(handle)? {
            operator @ Operator::Builtin(builtin) if !operator.reduces(datatype) => {
                let items = datatype.as_predefined().map_or("a derived type", |it| it.name());
                Err(error!(MPI_ERR_OP, "{} cannot reduce {items}", builtin.name()))
            }
            operator => Ok(operator),
        }
    }
}

pub fn op_create(
    rank: &Rank,
    function: OperatorFunction,
    commutative: bool,
    operator: Out<OpHandle>,
) -> Result {
    ensure!(function.address != Pointer::NULL, MPI_ERR_ARG, "the function is null");
    operator.set(rank.data.operators().insert(UserOperator { function, commutative })?);
    Ok(())
}

pub fn op_free(rank: &Rank, operator: Out<OpHandle>) -> Result {
    if let Operator::Builtin(builtin) = rank.operator(operator.get())? {
        return Err(error!(MPI_ERR_OP, "{} is predefined: it cannot be freed", builtin.name()));
    }
    rank.data.operators().remove(operator.get())?;
    operator.set(MPI_OP_NULL);
    Ok(())
}

pub fn op_commutative(rank: &Rank, operator: OpHandle, commutative: OutFlag) -> Result {
    rank.operator(operator).map(|operator| commutative.set(operator.is_commutative()))
}

pub fn reduce_local(
    rank: &Rank,
    input: Pointer,
    inout: Pointer,
    count: i64,
    datatype: DatatypeHandle,
    operator: OpHandle,
) -> Result {
    let (left, right) =
        (rank.buffer(input, count, datatype)?, rank.buffer(inout, count, datatype)?);
    let operator = rank.reducer(operator, left.datatype())?;
    ensure!(left.size() == 0 || input != inout, MPI_ERR_BUFFER, "the two buffers are the same");
    let mut result = right.pack();
    operator.apply(left.datatype(), &left.pack(), &mut result);
    right.unpack(&result);
    Ok(())
}
