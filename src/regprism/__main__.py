from regprism.cli import console

console()
