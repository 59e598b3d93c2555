package hdev;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Named.named;

import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.util.TreePath;
import hdev.ResolvedSources.MethodUse;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.ClassUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.mapreduce.v2.app.job.Job;
import org.apache.hadoop.mapreduce.v2.app.job.impl.JobImpl;
import org.apache.log4j.LogManager;
import org.apache.log4j.spi.LoggerRepository;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Finds each private field that the sources reach, and checks that Hadoop or Java still has that field. */
class InternalsTest {
  /** Where the source knows a field's owner only by an interface, the class that the owner has at run time. */
  private static final Map<Class<?>, Class<?>> IMPLEMENTATIONS = Map.of(
      Job.class, JobImpl.class,
      LoggerRepository.class, LogManager.getLoggerRepository().getClass(),
      Reference.class, Stream.of(FileSystem.Statistics.class.getDeclaredClasses())
          .filter(Reference.class::isAssignableFrom).findFirst().orElseThrow(),
      Map.class, System.getenv().getClass());
  private static final Pattern OPENS_PRIVATE_MEMBERS = Pattern.compile(
      ".*\\.(setAccessible|trySetAccessible|privateLookupIn)"
          + "|(sun\\.misc\\.Unsafe|org\\.apache\\.commons\\.lang3?\\.reflect)\\..*");

  private static ResolvedSources sources;

  @BeforeAll
  static void readSources() throws IOException {
    sources = new ResolvedSources();
  }

  static Stream<Named<MethodUse>> usesOfInternals() {
    return sources.methodUses().stream()
        .filter(use -> use.owner().equals(Internals.class.getName()))
        .map(use -> named(use.file() + ":" + use.line(), use));
  }

  @ParameterizedTest
  @MethodSource("usesOfInternals")
  void thePrivateFieldExistsWithTheTypeThatTheSourceExpects(MethodUse use) throws ClassNotFoundException {
    String place = use.file() + ":" + use.line() + ": ";
    TreePath call = use.path().getParentPath();
    MethodInvocationTree invocation = assertInstanceOf(MethodInvocationTree.class, call.getLeaf(), place + "no call");
    assertEquals(invocation.getMethodSelect(), use.path().getLeaf(), place + "no call");
    List<TreePath> arguments = invocation.getArguments().stream().map(tree -> new TreePath(call, tree)).toList();
    LiteralTree name = assertInstanceOf(LiteralTree.class, arguments.get(1).getLeaf(), place + "name the field here");

    Class<?> declared = sources.classOf(arguments.get(0));
    boolean isStatic = declared == Class.class;
    Class<?> owner =
        isStatic ? sources.classNamedBy(arguments.get(0)) : IMPLEMENTATIONS.getOrDefault(declared, declared);
    assertFalse(owner.isInterface(), place + "add " + owner + " to IMPLEMENTATIONS");
    Field field = FieldUtils.getField(owner, (String) name.getValue(), true);
    assertNotNull(field, place + owner + " has no field " + name);
    assertEquals(isStatic, Modifier.isStatic(field.getModifiers()), place + "whether " + field + " is static");

    switch (use.name()) {
      case "get" -> assertAssignable(field.getType(), sources.classOf(call), place);
      case "set" -> assertAssignable(sources.classOf(arguments.get(2)), field.getType(), place);
      default -> fail(place + "this test does not know Internals." + use.name());
    }
  }

  /** The test above would miss a private member that a source reaches in another way. */
  @Test
  void onlyInternalsReachesPrivateMembersOfLibraries() {
    List<String> others = sources.methodUses().stream()
        .filter(use -> !use.file().equals("Internals.java"))
        .filter(use -> OPENS_PRIVATE_MEMBERS.matcher(use.owner() + "." + use.name()).matches())
        .map(use -> use.file() + ": " + use.path().getLeaf())
        .toList();
    // JobDriver opens the main method of the user's own program.
    assertEquals(List.of("JobDriver.java: main.setAccessible"), others);
  }

  private static void assertAssignable(Class<?> from, Class<?> to, String place) {
    assertTrue(ClassUtils.isAssignable(from, to, true), place + from.getName() + " is no " + to.getName());
  }
}
