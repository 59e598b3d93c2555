package hdev;

import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Notices tasks that may take the hash code of a library's enum or of a class. That code differs from one JVM to the
 * next, so a key that uses it goes to several reducers on a real cluster. A shared JVM would hide this bug.
 */
final class IdentityHashes {
  private static final Pattern HASHING = Pattern.compile("hash|hashCode|deepHashCode");
  private static final Pattern HASHED_BY_VALUE =
      Pattern.compile("java/lang/(String|Character|Boolean|Byte|Short|Integer|Long|Float|Double)"
          + "|org/apache/hadoop/io/(Text|(V?Int|V?Long|Float|Double|Boolean|Bytes)Writable)");

  private String heldType;
  private boolean hashesAnyObject;

  /** Reads a method that a task may reach. `own` has the names of the job's classes. */
  void read(MethodNode method, Set<String> own) {
    for (AbstractInsnNode instruction : method.instructions) {
      if (instruction instanceof MethodInsnNode call) {
        hashesAnyObject |= HASHING.matcher(call.name).matches() && !HASHED_BY_VALUE.matcher(call.owner).matches()
            && !own.contains(call.owner);
        if (!method.name.equals("equals")) { // Nearly every `equals` compares two classes.
          hold(Type.getReturnType(call.desc), own);
        }
      } else if (instruction instanceof InvokeDynamicInsnNode dynamic) { // A record's method, or a method reference.
        hashesAnyObject |= dynamic.name.equals("hashCode") || Arrays.toString(dynamic.bsmArgs).contains(".hash");
      } else if (instruction instanceof FieldInsnNode field) {
        hold(Type.getType(field.desc), own);
      } else if (instruction instanceof LdcInsnNode constant && constant.cst instanceof Type named
          && !own.contains(named.getInternalName())) {
        heldType = Class.class.getName();
      }
    }
  }

  Optional<String> doubt() {
    return Optional.ofNullable(hashesAnyObject ? heldType : null).map(type -> "it may use the hash code of a " + type);
  }

  private void hold(Type type, Set<String> own) {
    Type element = type.getSort() == Type.ARRAY ? type.getElementType() : type;
    if (element.getSort() != Type.OBJECT || own.contains(element.getInternalName())) {
      return;
    }
    try {
      Class<?> found = Class.forName(element.getClassName(), false, ClassLoader.getSystemClassLoader());
      if (found.isEnum() || found == Class.class) {
        heldType = found.getName();
      }
    } catch (ClassNotFoundException unknown) {
      heldType = element.getClassName();
    }
  }
}
