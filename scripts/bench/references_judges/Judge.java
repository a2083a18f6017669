// Prints each method under a folder, with the lines that javac says use it.
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.tools.*;

public class Judge extends TreePathScanner<Void, Void> {
  static Trees trees;
  static Map<Element, String> methods = new LinkedHashMap<>();
  static Map<Element, List<String>> uses = new HashMap<>();
  static Map<String, List<String>> undecided = new HashMap<>();

  String file() {
    return '"' + getCurrentPath().getCompilationUnit().getSourceFile().getName() + '"';
  }

  long lineAtEndOf(Tree tree) {
    CompilationUnitTree unit = getCurrentPath().getCompilationUnit();
    long end = trees.getSourcePositions().getEndPosition(unit, tree);
    return end < 0 ? 0 : unit.getLineMap().getLineNumber(end);
  }

  void record(Tree tree, Name name) {
    Element used = trees.getElement(getCurrentPath());
    String place = "[" + file() + "," + lineAtEndOf(tree) + "]";
    if (used == null || used.asType().getKind() == javax.lang.model.type.TypeKind.ERROR) {
      undecided.computeIfAbsent(name.toString(), key -> new ArrayList<>()).add(place);
    } else if (used.getKind() == ElementKind.METHOD && lineAtEndOf(tree) > 0) {
      uses.computeIfAbsent(used, key -> new ArrayList<>()).add(place);
    }
  }

  @Override
  public Void visitMethod(MethodTree tree, Void unused) {
    if (tree.getReturnType() != null) {
      long line = lineAtEndOf(tree.getReturnType());
      String fields = "\"file\":%s,\"line\":%d,\"name\":\"%s\"";
      methods.put(trees.getElement(getCurrentPath()), fields.formatted(file(), line, tree.getName()));
    }
    return super.visitMethod(tree, unused);
  }

  @Override
  public Void visitIdentifier(IdentifierTree tree, Void unused) {
    record(tree, tree.getName());
    return null;
  }

  @Override
  public Void visitMemberSelect(MemberSelectTree tree, Void unused) {
    record(tree, tree.getIdentifier());
    return super.visitMemberSelect(tree, unused);
  }

  @Override
  public Void visitMemberReference(MemberReferenceTree tree, Void unused) {
    record(tree, tree.getName());
    return super.visitMemberReference(tree, unused);
  }

  public static void main(String[] arguments) throws Exception {
    List<Path> files =
        Files.walk(Path.of(arguments[0]))
            .filter(path -> path.toString().matches(".*(?<!-info)\\.java"))
            .sorted()
            .toList();
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    var sources = compiler.getStandardFileManager(null, null, null).getJavaFileObjectsFromPaths(files);
    // The project's libraries are missing, so javac must go on after errors.
    var options = List.of("-proc:none", "-XDshould-stop.ifError=FLOW");
    JavacTask task = (JavacTask) compiler.getTask(null, null, problem -> {}, options, null, sources);
    trees = Trees.instance(task);
    var units = task.parse();
    task.analyze();
    units.forEach(unit -> new Judge().scan(unit, null));
    System.out.printf(
        "{\"files\":%s,\"symbols\":%s,\"undecided\":{%s}}",
        files.stream().map(path -> "\"" + path + "\"").toList(),
        methods.keySet().stream()
            .filter(uses::containsKey)
            .map(method -> "{" + methods.get(method) + ",\"uses\":" + uses.get(method) + "}")
            .toList(),
        String.join(
            ",",
            undecided.keySet().stream().map(name -> '"' + name + "\":" + undecided.get(name)).toList()));
  }
}
