<!-- Only names the jars to fetch. scripts/lib/test-tools.sh compiles Member.java with javac. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>paceline</groupId>
  <artifactId>spring-member</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <!-- Brings the spring-kafka and kafka-clients that this release of Spring Boot comes with. -->
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-kafka</artifactId>
      <version>4.2.0</version>
    </dependency>
  </dependencies>
</project>
