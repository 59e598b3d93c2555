package hdev;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Reads a job's jar, to learn whether its tasks use only {@link HarmlessCalls}. It follows every method that a task
 * may reach, and so passes over the program's `main`, which nearly always exits the JVM.
 */
final class TaskCode {
  private static final int MOST_ENTRIES = 500;
  private static final Pattern OF_A_PROGRAM = Pattern.compile("org/apache/hadoop/(conf/Configur(ed|able)|util/Tool)");
  private static final String TOOLS_RUN = "run([Ljava/lang/String;)I";

  private final Map<String, ClassNode> classes = new HashMap<>();
  /** The classes of which a task may have an object. */
  private final Set<String> live = new HashSet<>();
  /** The names and descriptors of the job's own methods that a task may call, in whichever class. */
  private final Set<String> called = new HashSet<>(Set.of("<clinit>()V"));
  private final Set<MethodNode> reached = new HashSet<>();
  private final Deque<String> doubts = new ArrayDeque<>();
  private final IdentityHashes hashes = new IdentityHashes();
  /** Whether this JVM was started for the job, so that every task would get the same copy of the job's classes. */
  private boolean isOnClassPath;

  private TaskCode() {}

  /** Returns the first thing that the jar's tasks might do to a shared JVM, or nothing if they are harmless. */
  static Optional<String> doubtAbout(Path jar) throws IOException {
    TaskCode code = new TaskCode();
    code.read(jar);
    code.classes.keySet().stream().filter(code::isForHadoop).forEach(code::makeLive);
    int before;
    do {
      before = code.reached.size();
      code.classes.values().forEach(code::followNewMethods);
    } while (code.doubts.isEmpty() && code.reached.size() > before);
    code.hashes.doubt().ifPresent(code.doubts::add);
    if (code.isOnClassPath) {
      code.doubts.add("the reused JVM was not free");
    }
    return Optional.ofNullable(code.doubts.peek());
  }

  private void read(Path jar) throws IOException {
    try (ZipFile opened = new ZipFile(jar.toFile())) {
      if (opened.size() > MOST_ENTRIES) {
        doubts.add("the jar is large");
        return;
      }
      for (ZipEntry entry : Collections.list(opened.entries())) {
        String name = entry.getName();
        if (name.endsWith(".class") && !name.matches("(org/apache/hadoop|hdev|classes|META-INF)/.*")) {
          try (InputStream content = opened.getInputStream(entry)) {
            ClassNode type = new ClassNode();
            new ClassReader(content).accept(type, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
            classes.put(type.name, type);
          }
          URL known = ClassLoader.getSystemResource(name);
          if (known != null && known.getPath().contains(SharedJvmJob.JAR)) {
            isOnClassPath = true;
          } else if (known != null) {
            doubts.add("Hadoop has its own " + name);
          }
        } else if (!entry.isDirectory() && !name.matches("META-INF/(MANIFEST\\.MF|maven/.*)|.*\\.java")) {
          doubts.add("the jar has " + name);
        }
      }
    }
  }

  /** Hadoop makes objects of the classes that extend its own, by names from the job's settings or from its data. */
  private boolean isForHadoop(String name) {
    return classes.containsKey(name)
        ? parents(name).stream().anyMatch(this::isForHadoop)
        : name.startsWith("org/apache/hadoop/") && !OF_A_PROGRAM.matcher(name).matches();
  }

  private List<String> parents(String name) {
    List<String> parents = new ArrayList<>(classes.get(name).interfaces);
    parents.add(classes.get(name).superName);
    return parents;
  }

  private void makeLive(String name) {
    if (classes.containsKey(name) && live.add(name)) {
      parents(name).forEach(this::makeLive);
    }
  }

  private void followNewMethods(ClassNode type) {
    for (MethodNode method : type.methods) {
      String signature = method.name + method.desc;
      boolean isOfObject = live.contains(type.name) && (method.access & Opcodes.ACC_STATIC) == 0;
      boolean isCalled = called.contains(signature) && (isOfObject || !method.name.equals("<init>"));
      if ((isCalled || isOfObject && !signature.equals(TOOLS_RUN)) && reached.add(method)) {
        if ((method.access & Opcodes.ACC_NATIVE) != 0 || method.name.equals("finalize")) {
          doubts.add(type.name + "." + method.name);
        }
        method.instructions.forEach(this::follow);
        hashes.read(method, classes.keySet());
      }
    }
  }

  private void follow(AbstractInsnNode instruction) {
    if (instruction instanceof MethodInsnNode call) {
      use(call.owner, call.name, call.desc);
    } else if (instruction instanceof FieldInsnNode field) {
      use(field.owner, field.name, field.desc);
      if (field.getOpcode() == Opcodes.PUTSTATIC && !declaresField(field.owner, field.name)) {
        doubts.add("it sets " + field.owner + "." + field.name);
      }
    } else if (instruction instanceof InvokeDynamicInsnNode dynamic) {
      followConstant(dynamic.bsm);
      List.of(dynamic.bsmArgs).forEach(this::followConstant);
    } else if (instruction instanceof LdcInsnNode constant) {
      followConstant(constant.cst);
    }
  }

  private boolean declaresField(String owner, String name) {
    return classes.containsKey(owner) && (classes.get(owner).fields.stream().anyMatch(field -> field.name.equals(name))
        || declaresField(classes.get(owner).superName, name));
  }

  private void followConstant(Object constant) {
    if (constant instanceof Handle handle) {
      use(handle.getOwner(), handle.getName(), handle.getDesc());
    } else if (constant instanceof ConstantDynamic) {
      doubts.add("it has a dynamic constant");
    }
  }

  private void use(String owner, String member, String descriptor) {
    called.add(member + descriptor);
    if (member.equals("<init>")) {
      makeLive(owner);
    }
    if (!classes.containsKey(owner) ? !HarmlessCalls.has(owner, member) : mayInheritDoubt(owner, member)) {
      doubts.add("it uses " + owner + "." + member);
    }
  }

  /** A member that none of the job's classes declares is a library's, and is judged as a member of that library. */
  private boolean mayInheritDoubt(String owner, String member) {
    ClassNode type = classes.get(owner);
    if (type == null) {
      return !HarmlessCalls.has(owner, member);
    }
    boolean isOwn = type.methods.stream().anyMatch(method -> method.name.equals(member))
        || type.fields.stream().anyMatch(field -> field.name.equals(member));
    return HarmlessCalls.isNeverHarmless(member) || !isOwn && mayInheritDoubt(type.superName, member);
  }
}
