// Prints each function and method under a folder, with the lines that the TypeScript compiler
// says use it. `undecided` has the lines, by name, on which it knows no symbol.
const ts = require("typescript");

const root = process.argv[2];
const configFile = ts.findConfigFile(root, ts.sys.fileExists);
const config = configFile ? ts.readConfigFile(configFile, ts.sys.readFile).config : {};
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
const endings = [".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs", ".cjs"];
const files = ts.sys.readDirectory(root, endings, ["**/node_modules", "**/dist"]);
const program = ts.createProgram(files, {
  ...options,
  allowJs: true,
  esModuleInterop: true,
  jsx: ts.JsxEmit.Preserve,
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  target: ts.ScriptTarget.ESNext,
});
const checker = program.getTypeChecker();
const symbols = new Map();
const undecided = Object.create(null);

function place(node) {
  const file = node.getSourceFile();
  return [file.fileName, file.getLineAndCharacterOfPosition(node.getStart()).line + 1];
}

function isFunction(declaration) {
  const value = declaration.initializer;
  const holdsFunction = value && (ts.isArrowFunction(value) || ts.isFunctionExpression(value));
  const isVariable = ts.isVariableDeclaration(declaration) || ts.isPropertyDeclaration(declaration);
  return (
    ts.isFunctionDeclaration(declaration) ||
    (ts.isMethodDeclaration(declaration) && ts.isClassLike(declaration.parent)) ||
    (isVariable && holdsFunction)
  );
}

function symbolAt(name) {
  const symbol = ts.isShorthandPropertyAssignment(name.parent)
    ? checker.getShorthandAssignmentValueSymbol(name.parent)
    : checker.getSymbolAtLocation(name);
  const isAlias = symbol && symbol.flags & ts.SymbolFlags.Alias;
  const meant = isAlias ? checker.getAliasedSymbol(symbol) : symbol;
  // `module.exports = { save }` exports the function, though the compiler sees a new property.
  const declaration = meant?.valueDeclaration;
  const isExport =
    declaration &&
    ts.isShorthandPropertyAssignment(declaration) &&
    declaration.parent.parent.left?.getText() === "module.exports";
  return isExport ? checker.getShorthandAssignmentValueSymbol(declaration) : meant;
}

function record(name) {
  const declarations = symbolAt(name)?.declarations ?? [];
  if (!declarations.length) (undecided[name.text] ??= []).push(place(name));
  if (declarations.some((declaration) => declaration.name === name)) return;
  // Overloads share a parent. A method of a union type has a declaration in each class.
  const functions = declarations.filter((each) => each.name && isFunction(each));
  for (const declaration of new Map(functions.map((each) => [each.parent, each])).values()) {
    const [file, line] = place(declaration.name);
    if (!files.includes(file)) continue;
    if (!symbols.has(declaration)) {
      symbols.set(declaration, { file, line, name: declaration.name.getText(), uses: [] });
    }
    symbols.get(declaration).uses.push(place(name));
  }
}

function visit(node) {
  if (ts.isIdentifier(node) || ts.isPrivateIdentifier(node)) record(node);
  ts.forEachChild(node, visit);
}

for (const file of files) visit(program.getSourceFile(file));
console.log(JSON.stringify({ files, symbols: [...symbols.values()], undecided }));
