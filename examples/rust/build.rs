fn main() -> Result<(), gangplank::Error> {
    gangplank::build("src/kernels.mlir")
}
